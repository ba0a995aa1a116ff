#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string_view>

#include "engine/usage.h"
#include "store/frame.h"

namespace sluice {

// The latest frames that hold bodies. A queue that keeps up with its producers never reads the disk.
class BodyCache {
 public:
  void add(const Frame& frame);

  // Forgets the oldest frames while they are spent or more than `bytes_max` remain, but none above `durable_through`.
  void trim(const Usage& usage, std::size_t bytes_max, std::uint64_t durable_through);

  [[nodiscard]] std::optional<std::string_view> find(BodyPlace place) const;

 private:
  std::deque<Frame> frames_;
  std::size_t bytes_ = 0;
};

}  // namespace sluice
