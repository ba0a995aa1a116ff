#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <absl/container/btree_map.h>

#include "base/ids.h"

namespace sluice {

// Which parts of the log are still needed. That tells the cleaner what to drop or copy, and the cache what to forget.
class Usage {
 public:
  // Roughly a fact's size in the log, without body or channel name. If far too low, the cleaner would never stop.
  static constexpr std::uint32_t fact_bytes = 64;

  // Messages that share a body are added one after another, as their facts are logged. The body then counts once.
  void add(BodyPlace place, std::string_view channel = {}) {
    ++survivors_[extent_of(place.segment, place.offset)];
    live_bytes_ += fact_bytes + channel.size();
    if (place.bytes == 0) return;
    if (const auto shared = sharers_.find(place.position()); shared != sharers_.end()) {
      ++shared->second;
    } else if (std::exchange(last_added_, place) == place) {
      sharers_.emplace(place.position(), 2);
    } else {
      live_bytes_ += place.bytes;
    }
  }

  void remove(BodyPlace place, std::string_view channel = {}) {
    const auto entry = survivors_.find(extent_of(place.segment, place.offset));
    if (--entry->second == 0) survivors_.erase(entry);
    live_bytes_ -= fact_bytes + channel.size();
    if (const auto shared = sharers_.find(place.position()); shared != sharers_.end()) {
      if (--shared->second > 0) return;
      sharers_.erase(shared);
    }
    if (last_added_ == place) last_added_ = {};
    live_bytes_ -= place.bytes;
  }

  void add_bodiless(SegmentId segment) { add(end_of(segment)); }
  void remove_bodiless(SegmentId segment) { remove(end_of(segment)); }

  // A fact that has no body, and is needed for only a few minutes.
  void add_expiring(SegmentId segment) {
    add_bodiless(segment);
    ++expiring_;
  }

  void remove_expiring(SegmentId segment) {
    remove_bodiless(segment);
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
    return BodyPlace{segment, offset}.position() >> extent_bits;
  }

  absl::btree_map<std::uint64_t, std::uint32_t> survivors_;
  absl::btree_map<std::uint64_t, std::uint32_t> sharers_;  // Only for bodies that several messages have had.
  BodyPlace last_added_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t expiring_ = 0;
};

}  // namespace sluice
