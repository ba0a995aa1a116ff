#pragma once

#include <cmath>
#include <cstdint>

#include "base/time.h"

// Figures for people to watch. None is logged, and no decision reads one.

namespace sluice {

// A sum that forgets. It is eight bytes, since each channel has one.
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

// One partition's, since its shard last recovered.
struct Traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  std::uint64_t deleted = 0;
  std::uint64_t empty_receives = 0;
  std::uint64_t parked_polls = 0;
  FadingSum consumer_millis;
};

}  // namespace sluice
