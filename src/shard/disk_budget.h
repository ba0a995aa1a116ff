#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace sluice {

// Divides the space that a shard's log reserves against a full disk. The reserve is three units: one for sends that
// were already accepted, half of one for receives and deletes, and the rest for the cleaner.
class DiskBudget {
 public:
  // A unit is at least the largest segment, which is the most that the cleaner must copy before it frees anything.
  void cover(std::uint64_t segment_bytes) {
    if (segment_bytes > segment_unit_) segment_unit_ = rounded_up(segment_bytes);
  }

  // A unit also grows with the log: reclaiming space copies the whole backlog, so it must be rare.
  void scale_to(std::uint64_t log_bytes) {
    const std::uint64_t share = rounded_up(log_bytes / units_per_log);
    if (share > log_unit_ ? !disk_full() : share <= log_unit_ / 2) log_unit_ = share;
  }

  void set_missing(std::uint64_t bytes) { missing_ = bytes; }

  [[nodiscard]] std::uint64_t wanted() const { return 3 * unit(); }
  [[nodiscard]] std::uint64_t kept_from_sends() const { return 2 * unit(); }
  [[nodiscard]] bool disk_full() const { return missing_ > 0; }
  [[nodiscard]] bool only_for_cleaner() const { return missing_ > unit() * 3 / 2; }

  // On a full disk: the segment size, and the least dead space that is worth a round of cleaning.
  [[nodiscard]] std::uint64_t portion() const { return unit() / 4; }

 private:
  static constexpr std::uint64_t units_per_log = 64;

  // Rounds up coarsely, so that steady growth seldom changes the reserve.
  static std::uint64_t rounded_up(std::uint64_t bytes) {
    const std::uint64_t step = std::max<std::uint64_t>(std::bit_floor(bytes) / 4, 1);
    return (bytes + step - 1) / step * step;
  }

  [[nodiscard]] std::uint64_t unit() const { return std::max(segment_unit_, log_unit_); }

  std::uint64_t segment_unit_ = 0;
  std::uint64_t log_unit_ = 0;
  std::uint64_t missing_ = 0;
};

}  // namespace sluice
