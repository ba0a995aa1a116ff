#include "store/memory/memory_store.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/check.h"

namespace sluice {
namespace {

constexpr std::uint32_t memory_alignment = 8;

using Frames = std::vector<Frame>;  // One segment's, in order. Never empty.

std::uint32_t offset_of(const Frame& frame) { return frame.header().offset; }
std::uint32_t end_of(const Frame& frame) { return offset_of(frame) + static_cast<std::uint32_t>(frame.bytes().size()); }

struct MemorySegments {
  std::mutex mutex;
  std::map<SegmentId, Frames> by_id;
};

class MemoryLog final : public Log {
 public:
  MemoryLog(std::string_view name, MemorySegments& segments) : name_(name), segments_(segments) {}

  [[nodiscard]] std::uint32_t alignment() const override { return memory_alignment; }

  // Only the calling thread changes the segments, so it may read them without the lock.
  LogState recover(const Replay& replay) override {
    const Frame* last = last_frame();
    if (last == nullptr) return {};
    const FrameHeader& header = last->header();
    release_before(header.oldest_segment);
    LogState state{.next_frame = header.number + 1, .next_segment = header.segment + 1, .time = header.time};
    for (const auto& [id, frames] : segments_.by_id) {
      for (const Frame& frame : frames) replay(id, frame.facts());
      state.segments.push_back({id, end_of(frames.back())});
    }
    return state;
  }

  void append(const Frame& frame) override {
    const FrameHeader& header = frame.header();
    const Frame* last = last_frame();
    const FrameHeader previous = last != nullptr ? last->header() : FrameHeader{};
    require(header.number == previous.number + 1);
    require(header.oldest_segment >= 1 && header.oldest_segment <= header.segment);
    if (header.offset == 0) {
      require(header.segment > previous.segment);
    } else {
      require(last != nullptr && header.segment == previous.segment && header.offset == end_of(*last) &&
              header.salt == previous.salt);
    }
    const std::lock_guard lock(segments_.mutex);
    segments_.by_id[header.segment].push_back(frame);
  }

  void release_before(SegmentId oldest) override {
    const std::lock_guard lock(segments_.mutex);
    segments_.by_id.erase(segments_.by_id.begin(), segments_.by_id.lower_bound(oldest));
  }

  std::string read_body(BodyPlace place) override {
    const Frame frame = frame_holding(place.segment, place.offset);
    return std::string(frame.bytes().substr(place.offset - offset_of(frame), place.bytes));
  }

  std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                       std::uint32_t bytes_wanted) override {
    std::vector<StoredFrame> frames;
    const std::uint32_t start = offset;
    while (offset < end && (frames.empty() || offset - start < bytes_wanted)) {
      const Frame frame = frame_holding(segment, offset);
      require(offset_of(frame) == offset);
      frames.push_back({offset, std::string(frame.bytes())});
      offset = end_of(frame);
    }
    return frames;
  }

 private:
  [[nodiscard]] const Frame* last_frame() const {
    return segments_.by_id.empty() ? nullptr : &segments_.by_id.rbegin()->second.back();
  }

  Frame frame_holding(SegmentId segment, std::uint32_t offset) {
    const std::lock_guard lock(segments_.mutex);
    const auto found = segments_.by_id.find(segment);
    if (found == segments_.by_id.end()) throw StoreError(fmt::format("{} has no segment {}", name_, segment));
    const auto frame = std::ranges::upper_bound(found->second, offset, {}, end_of);
    if (frame != found->second.end()) return *frame;
    throw StoreError(fmt::format("segment {} of {} ends before offset {}", segment, name_, offset));
  }

  const std::string name_;
  MemorySegments& segments_;
};

class MemoryStore final : public Store {
 public:
  std::unique_ptr<Log> open_log(std::string_view name) override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<MemoryLog>(name, logs_[std::string(name)]);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, MemorySegments> logs_;
};

}  // namespace

std::unique_ptr<Store> open_memory_store() { return std::make_unique<MemoryStore>(); }

}  // namespace sluice
