#include "store/framer.h"

namespace sluice {

void Framer::resume(const LogState& recovered) {
  segments_.assign(recovered.segments.begin(), recovered.segments.end());
  next_frame_ = recovered.next_frame;
  next_segment_ = recovered.next_segment;
  writable_ = recovered.open_salt.has_value();
  salt_ = recovered.open_salt.value_or(0);
}

bool Framer::begin(bool roll) {
  const bool opens = roll || !writable_;
  if (opens) {
    segments_.push_back({next_segment_++, 0});
    salt_ = random_.next();
    writable_ = true;
  }
  builder_.begin(segments_.back().id, segments_.back().bytes);
  return opens;
}

Frame Framer::seal(std::string_view facts, Instant time) {
  SegmentSize& segment = segments_.back();
  const FrameHeader header{.number = next_frame_++,
                           .segment = segment.id,
                           .offset = segment.bytes,
                           .salt = salt_,
                           .oldest_segment = segments_.front().id,
                           .time = time};
  Frame frame = builder_.seal(header, facts);
  segment.bytes += static_cast<std::uint32_t>(frame.bytes().size());
  return frame;
}

}  // namespace sluice
