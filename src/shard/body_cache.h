#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include <absl/container/btree_map.h>

#include "engine/index/usage.h"
#include "store/frame.h"

namespace sluice {

// The latest frames that hold bodies. A queue that keeps up with its producers never reads the disk.
class BodyCache {
 public:
  void add(const Frame& frame);

  // Evicts frames with no live body, and the oldest while over `bytes_max`. Frames after `durable_through` stay.
  void trim(const Usage& usage, std::size_t bytes_max, std::uint64_t durable_through);

  [[nodiscard]] std::optional<std::string_view> find(BodyPlace place) const;
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  using Place = std::pair<SegmentId, std::uint32_t>;
  using Frames = absl::btree_map<Place, Frame>;

  Frames::iterator forget(Frames::iterator entry);

  Frames frames_;
  Place sweep_from_;
  std::size_t bytes_ = 0;
};

}  // namespace sluice
