#pragma once

#include <chrono>
#include <cstdint>

namespace sluice {

using Millis = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;
using Instant = std::chrono::sys_time<Millis>;

constexpr Instant never = Instant::max();

// The schemas hold times as milliseconds since the epoch.
constexpr std::int64_t to_millis(Instant instant) { return instant.time_since_epoch().count(); }
constexpr Instant from_millis(std::int64_t millis) { return Instant{Millis{millis}}; }

}  // namespace sluice
