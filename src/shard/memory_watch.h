#pragma once

#include <algorithm>
#include <cstdint>

namespace sluice {

// Looks after the process's real memory. Shards call it on their own loops.
class MemoryWatch {
 public:
  virtual ~MemoryWatch() = default;

  // Every few milliseconds while sends arrive. It may lower the index's limit.
  virtual void before_growth() = 0;

  // When much of the index has been freed.
  virtual void after_shrinking() = 0;
};

// Notices each large fall in a size. It then notices each halving too, until the size grows again, because the last few
// entries of a drained index can lie in every block of its memory.
class Shrinking {
 public:
  bool notice(std::uint64_t bytes) {
    if (bytes > peak_) draining_ = false;
    peak_ = std::max(peak_, bytes);
    if (peak_ - bytes < (draining_ ? std::min(large_fall, peak_ / 2 + 1) : large_fall)) return false;
    peak_ = bytes;
    return draining_ = true;
  }

 private:
  static constexpr std::uint64_t large_fall = 16 << 20;

  std::uint64_t peak_ = 0;
  bool draining_ = false;
};

}  // namespace sluice
