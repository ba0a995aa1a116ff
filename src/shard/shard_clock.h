#pragma once

#include <chrono>
#include <optional>

#include "base/time.h"
#include "schema/calls.pb.h"

// A shard's time never goes back and never leaps, so it may differ from the wall clock. The difference is its lead.

namespace sluice {

// Over four times the longest retention. A longer gap between two runs is taken for a wrong clock.
constexpr std::chrono::days downtime_max{60};

// How long a shard was down, from its last frame's time and lead. Nothing if the wall clock gives no credible answer.
std::optional<Millis> credible_downtime(Instant wall, Instant logged_time, Millis logged_lead);

// Moves the times that leave a shard, or reach it from another. Those inside receipts stay in the shard's own time.
void shift_times(pb::Reply& reply, Millis by);
void shift_times(pb::Import& import, Millis by);

}  // namespace sluice
