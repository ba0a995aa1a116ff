#pragma once

#include <optional>

#include "base/time.h"
#include "schema/wire/calls.pb.h"

// A shard's time never goes back or jumps, so it may differ from the wall clock. Its "lead" is shard time - wall time.

namespace sluice {

// Over four times the longest retention. A longer gap between two runs is treated as a wrong clock.
constexpr std::chrono::days downtime_max{60};

// How long a shard was down, given its last frame's time and lead. Returns nullopt if the wall clock is implausible.
std::optional<Millis> credible_downtime(Instant wall, Instant logged_time, Millis logged_lead);

// Converts times between shard time and wall time. The times that go into receipts stay in shard time.
void shift_times(pb::Reply& reply, Millis by);
void shift_times(pb::Import& import, Millis by);

}  // namespace sluice
