#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simulation/clients.h"

namespace sluice {

// A flaw put into the database or the clocks on purpose, to show that the checks notice.
enum class ClusterSabotage { none, no_fence, clock_stops_in_a_pause };

// Runs a whole cluster through the faults that `seed` chooses. Returns the promises that it broke.
std::vector<std::string> simulate_cluster(std::uint64_t seed, Tally& tally,
                                          ClusterSabotage sabotage = ClusterSabotage::none);

}  // namespace sluice
