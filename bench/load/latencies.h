#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace sluice::bench {

// A histogram that keeps any duration to within 1%, in a few kilobytes however long the run.
class Latencies {
 public:
  void record(std::chrono::microseconds latency);
  void add(const Latencies& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // `share` is from 0 to 1. Returns zero if nothing was recorded.
  [[nodiscard]] std::chrono::microseconds percentile(double share) const;

 private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace sluice::bench
