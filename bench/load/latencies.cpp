#include "bench/load/latencies.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sluice::bench {
namespace {

// Values below twice this have a bucket each. From there on, each doubling has this many.
constexpr std::uint64_t buckets_per_doubling = 128;

std::size_t bucket_of(std::uint64_t value) {
  const std::uint64_t shift = std::bit_width(value / (2 * buckets_per_doubling));
  return shift * buckets_per_doubling + (value >> shift);
}

std::uint64_t highest_in(std::size_t bucket) {
  const std::uint64_t shift = std::max<std::uint64_t>(bucket / buckets_per_doubling, 1) - 1;
  return ((bucket - shift * buckets_per_doubling + 1) << shift) - 1;
}

}  // namespace

void Latencies::record(std::chrono::microseconds latency) {
  const std::size_t bucket = bucket_of(latency.count());
  if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
}

void Latencies::add(const Latencies& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t bucket = 0; bucket < other.buckets_.size(); ++bucket) buckets_[bucket] += other.buckets_[bucket];
  count_ += other.count_;
}

std::chrono::microseconds Latencies::percentile(double share) const {
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
  std::uint64_t seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen >= rank) return std::chrono::microseconds(highest_in(bucket));
  }
  return {};
}

}  // namespace sluice::bench
