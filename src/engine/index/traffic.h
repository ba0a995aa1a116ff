#pragma once

#include <cmath>
#include <cstdint>

#include "base/time.h"
#include "schema/wire/calls.pb.h"

// Statistics for monitoring. They are not logged, and do not affect behaviour.

namespace sluice {

// An exponentially decaying sum. Kept to eight bytes, since each channel has one.
class FadingSum {
 public:
  void add(float amount, Instant now) {
    sum_ = at(now) + amount;
    second_ = second_of(now);
  }

  [[nodiscard]] float at(Instant now) const {
    const std::uint32_t elapsed = second_of(now) - second_;
    return elapsed == 0 || sum_ == 0 ? sum_ : sum_ * std::exp2(-static_cast<float>(elapsed) / half_life_seconds);
  }

 private:
  static constexpr float half_life_seconds = 10;
  static std::uint32_t second_of(Instant instant) { return static_cast<std::uint32_t>(to_millis(instant) / 1000); }

  float sum_ = 0;
  std::uint32_t second_ = 0;
};

// One partition's statistics, since its shard last recovered.
struct Traffic {
  pb::Counts counts;  // A count of the whole partition reports every field that is set here.
  std::uint64_t received_reported = 0;
  FadingSum consumer_millis;
  Instant selectively_polled_at;
  bool touched = false;  // Whether the engine lists it among those whose counts may have changed.
};

}  // namespace sluice
