#pragma once

#include <cstdint>

#include <absl/container/btree_map.h>

#include "base/ids.h"

namespace sluice {

// How much of each segment is still needed, which tells the cleaner what it can drop and when copying pays.
class Usage {
 public:
  // Roughly what a fact adds to the log, beside any body.
  static constexpr std::uint32_t fact_bytes = 64;

  void add(SegmentId segment, std::uint32_t body_bytes) {
    ++survivors_[segment];
    live_bytes_ += fact_bytes + body_bytes;
  }

  void remove(SegmentId segment, std::uint32_t body_bytes) {
    const auto entry = survivors_.find(segment);
    if (--entry->second == 0) survivors_.erase(entry);
    live_bytes_ -= fact_bytes + body_bytes;
  }

  [[nodiscard]] bool needs(SegmentId segment) const { return survivors_.contains(segment); }
  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }

 private:
  absl::btree_map<SegmentId, std::uint64_t> survivors_;
  std::uint64_t live_bytes_ = 0;
};

}  // namespace sluice
