#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "simulation/clients.h"

namespace sluice {

// A flaw put into the disk, the log or the broker on purpose, to show that the checks notice.
enum class Sabotage { none, no_sync, early_reuse, no_give_back };

// Runs a whole broker through the faults that `seed` chooses. Returns the promises that it broke.
std::vector<std::string> simulate(std::uint64_t seed, Tally& tally, Sabotage sabotage = Sabotage::none);

}  // namespace sluice
