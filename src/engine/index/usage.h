#pragma once

#include <cstdint>
#include <string_view>

#include <absl/container/btree_map.h>

#include "base/ids.h"

namespace sluice {

// Which parts of the log are still needed. That tells the cleaner what to drop or copy, and the cache what to forget.
class Usage {
 public:
  // Roughly a fact's size in the log, without body or channel name. If far too low, the cleaner would never stop.
  static constexpr std::uint32_t fact_bytes = 64;

  void add(BodyPlace place, std::string_view channel = {}) {
    ++survivors_[extent_of(place.segment, place.offset)];
    live_bytes_ += fact_bytes + place.bytes + channel.size();
  }

  void remove(BodyPlace place, std::string_view channel = {}) {
    const auto entry = survivors_.find(extent_of(place.segment, place.offset));
    if (--entry->second == 0) survivors_.erase(entry);
    live_bytes_ -= fact_bytes + place.bytes + channel.size();
  }

  // A fact that has no body, and is needed for only a few minutes.
  void add_expiring(SegmentId segment) {
    add(end_of(segment));
    ++expiring_;
  }

  void remove_expiring(SegmentId segment) {
    remove(end_of(segment));
    --expiring_;
  }

  // Whether the range holds live data. Exact for a whole segment; for a part, nearby data can cause a false positive.
  [[nodiscard]] bool needs(SegmentId segment, std::uint32_t from = 0, std::uint32_t to = ~std::uint32_t{0}) const {
    const auto entry = survivors_.lower_bound(extent_of(segment, from));
    return entry != survivors_.end() && entry->first <= extent_of(segment, to);
  }

  [[nodiscard]] std::uint64_t live_bytes() const { return live_bytes_; }
  [[nodiscard]] std::uint64_t expiring_facts() const { return expiring_; }

 private:
  static constexpr BodyPlace end_of(SegmentId segment) { return {segment, ~std::uint32_t{0}, 0}; }

  static constexpr int extent_bits = 18;
  static constexpr std::uint64_t extent_of(SegmentId segment, std::uint32_t offset) {
    return (std::uint64_t{segment} << 32 | offset) >> extent_bits;
  }

  absl::btree_map<std::uint64_t, std::uint32_t> survivors_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t expiring_ = 0;
};

}  // namespace sluice
