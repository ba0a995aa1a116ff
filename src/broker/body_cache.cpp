#include "broker/body_cache.h"

#include <algorithm>
#include <utility>

namespace sluice {

void BodyCache::add(const Frame& frame) {
  frames_.push_back(frame);
  bytes_ += frame.bytes().size();
}

void BodyCache::trim(const Usage& usage, std::size_t bytes_max, std::uint64_t durable_through) {
  while (!frames_.empty() && frames_.front().header().number <= durable_through) {
    const FrameHeader& oldest = frames_.front().header();
    const auto size = static_cast<std::uint32_t>(frames_.front().bytes().size());
    if (bytes_ <= bytes_max && usage.needs(oldest.segment, oldest.offset, oldest.offset + size)) return;
    bytes_ -= size;
    frames_.pop_front();
  }
}

std::optional<std::string_view> BodyCache::find(BodyPlace place) const {
  const auto starts_after = [](BodyPlace body, const Frame& frame) {
    return std::pair(body.segment, body.offset) < std::pair(frame.header().segment, frame.header().offset);
  };
  const auto next = std::upper_bound(frames_.begin(), frames_.end(), place, starts_after);
  if (next == frames_.begin()) return std::nullopt;
  const Frame& frame = *std::prev(next);
  return frame.bytes().substr(place.offset - frame.header().offset, place.bytes);
}

}  // namespace sluice
