#include "shard/body_cache.h"

#include <iterator>

namespace sluice {
namespace {

// Each trim skips at most this many live frames. A commit adds at most one frame, so the sweep keeps ahead.
constexpr int needed_frames_passed_max = 4;

bool is_needed(const Frame& frame, const Usage& usage) {
  const FrameHeader& header = frame.header();
  return usage.needs(header.segment, header.offset, header.offset + static_cast<std::uint32_t>(frame.bytes().size()));
}

}  // namespace

void BodyCache::add(const Frame& frame) {
  frames_.emplace_hint(frames_.end(), Place(frame.header().segment, frame.header().offset), frame);
  bytes_ += frame.bytes().size();
}

void BodyCache::trim(const Usage& usage, std::size_t bytes_max, std::uint64_t durable_through) {
  const auto durable = [&](Frames::iterator entry) {
    return entry != frames_.end() && entry->second.header().number <= durable_through;
  };
  while (durable(frames_.begin()) && (bytes_ > bytes_max || !is_needed(frames_.begin()->second, usage)))
    forget(frames_.begin());

  // Also sweep the later frames, so that one long-lived message does not keep them all in the cache.
  auto next = frames_.lower_bound(sweep_from_);
  for (int passed = 0; durable(next) && passed < needed_frames_passed_max;) {
    const bool needed = is_needed(next->second, usage);
    next = needed ? std::next(next) : forget(next);
    passed += needed ? 1 : 0;
  }
  sweep_from_ = durable(next) ? next->first : Place();
}

std::optional<std::string_view> BodyCache::find(BodyPlace place) const {
  const auto next = frames_.upper_bound(Place(place.segment, place.offset));
  if (next == frames_.begin()) return std::nullopt;
  const auto& [start, frame] = *std::prev(next);
  if (start.first != place.segment || place.offset - start.second >= frame.bytes().size()) return std::nullopt;
  return frame.bytes().substr(place.offset - start.second, place.bytes);
}

BodyCache::Frames::iterator BodyCache::forget(Frames::iterator entry) {
  bytes_ -= entry->second.bytes().size();
  return frames_.erase(entry);
}

}  // namespace sluice
