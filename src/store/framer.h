#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "base/random.h"
#include "store/log.h"

namespace sluice {

// Lays out a log: which segment and offset the next frame takes, and which segment is the oldest still needed.
class Framer {
 public:
  Framer(std::uint32_t alignment, std::uint64_t seed) : builder_(alignment), random_(seed) {}

  void resume(const LogState& recovered);

  // The number of the last frame recovered or sealed.
  [[nodiscard]] std::uint64_t last_frame() const { return next_frame_ - 1; }

  // Oldest first. Sizes count every sealed frame, durable or not.
  [[nodiscard]] const std::deque<SegmentSize>& segments() const { return segments_; }

  // The size of the last segment, whether or not it can be written to.
  [[nodiscard]] std::uint32_t last_segment_bytes() const { return segments_.empty() ? 0 : segments_.back().bytes; }

  // Starts a frame. Opens a new segment, and returns true, if `roll` is set or no segment is writable.
  bool begin(bool roll);
  FrameBuilder& builder() { return builder_; }
  [[nodiscard]] const FrameBuilder& builder() const { return builder_; }
  Frame seal(std::string_view facts, Instant time);

  // Takes effect in the log with the next frame sealed, whose header names the new oldest segment.
  void drop_oldest() { segments_.pop_front(); }

 private:
  FrameBuilder builder_;
  Random random_;
  std::deque<SegmentSize> segments_;
  std::uint64_t next_frame_ = 0;
  SegmentId next_segment_ = 0;
  std::uint64_t salt_ = 0;
  bool writable_ = false;
};

}  // namespace sluice
