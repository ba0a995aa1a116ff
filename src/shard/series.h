#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "schema/wire/calls.pb.h"

namespace sluice {

// The times between points at which a history can be read. Each divides the next.
constexpr std::array<Seconds, 5> history_steps{Seconds{10}, Seconds{60}, Seconds{300}, Seconds{900}, Seconds{3600}};

constexpr Instant floor_to_step(Instant time, Seconds step) { return time - time.time_since_epoch() % step; }
constexpr Instant ceil_to_step(Instant time, Seconds step) { return floor_to_step(time + step - Millis{1}, step); }

// One partition's counts over time. A sample holds until the next, so a partition that does not change adds nothing.
// Thinning keeps the last sample of each longer step, which leaves the series exact at that step's multiples.
class Series {
 public:
  // `at` is a multiple of the shortest step, and later than every sample.
  void add(Instant at, const pb::Counts& counts);

  // Drops what is not needed to read from `oldest` on, and before `until` to read at history_steps[level].
  void thin(Instant oldest, Instant until, std::size_t level);

  // The shortest step, of at least `wanted`, at which the series is exact from `from` on.
  [[nodiscard]] Seconds step_for(Instant from, Seconds wanted) const;

  // Adds the counts at each step from `first` to `last`. Before the first sample they are all 0.
  void read(Instant first, Instant last, Seconds step, pb::Reply& reply) const;

  [[nodiscard]] std::size_t memory_bytes() const { return bytes_.capacity(); }

 private:
  struct Sample {
    Instant at;
    std::string_view counts;
    std::size_t end;  // Where the next starts.
  };

  [[nodiscard]] Sample sample_at(std::size_t offset) const;

  std::vector<char> bytes_;  // For each sample, a header and then its serialised Counts, in which a 0 takes no room.
  std::size_t last_offset_ = 0;
  std::array<Instant, history_steps.size()> exact_from_{};  // For each step.
};

}  // namespace sluice
