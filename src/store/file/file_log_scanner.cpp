#include "store/file/file_log_scanner.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace sluice {

FileLogScanner::FileLogScanner(FileSystem& file_system, std::string directory)
    : file_system_(file_system), directory_(std::move(directory)), lock_(file_system.share_directory(directory_)) {}

void FileLogScanner::refresh() {
  // A listing can miss a file created during it, yet show a later one. The second is complete up to the first's newest.
  const std::vector<SegmentName> first = list_segments(file_system_, directory_);
  names_ = list_segments(file_system_, directory_);
  std::erase_if(names_, [&](const SegmentName& name) { return first.empty() || name.id > first.back().id; });
  ahead_.clear();
  if (segment_ == 0) return skip_spares();
  unsurveyed_ = std::ranges::lower_bound(names_, segment_, {}, &SegmentName::id) - names_.begin();
}

std::optional<LogScanner::Entry> FileLogScanner::next() {
  while (!ahead_.empty() || survey_next_segment()) {
    if (ahead_.empty()) continue;
    const FrameLayout frame = ahead_.front();
    ahead_.pop_front();
    offset_ = frame.end();
    const SegmentReader& segment = open(names_[unsurveyed_ - 1]);
    const FrameHeader& header = frame.header;
    if (header.number > next_frame_)
      skip_to(header.number, fmt::format("{}, before offset {}", segment.path(), header.offset));
    std::string facts = segment.read(header.offset + frame.facts_offset, frame.facts_bytes);
    if (!frame.matches_facts(facts)) {
      skip_to(header.number + 1, fmt::format("{}, at offset {}", segment.path(), header.offset));
      continue;
    }
    next_frame_ = header.number + 1;
    return Entry{header, frame.frame_bytes, std::move(facts)};
  }
  return std::nullopt;
}

std::vector<std::string> FileLogScanner::read_bodies(std::span<const BodyPlace> places) {
  std::vector<std::string> bodies;
  bodies.reserve(places.size());
  for (const BodyPlace& place : places) {
    const auto name = std::ranges::lower_bound(names_, place.segment, {}, &SegmentName::id);
    if (name == names_.end() || name->id != place.segment) {
      throw StoreError(fmt::format("{} has no segment {}", directory_, place.segment));
    }
    bodies.push_back(open(*name).read(place.offset, place.bytes));
  }
  return bodies;
}

std::uint64_t FileLogScanner::bytes() const {
  std::uint64_t total = 0;
  for (std::size_t index = unsurveyed_; index < names_.size(); ++index) {
    total += file_system_.open_for_reading(names_[index].path(directory_))->size();
  }
  return total - std::min<std::uint64_t>(total, offset_);
}

const SegmentReader& FileLogScanner::open(const SegmentName& name) {
  if (!reader_ || reader_->name().id != name.id) reader_.emplace(file_system_, directory_, name);
  return *reader_;
}

// The frames from `offset` on that recovery would keep, provided that their facts are intact.
std::deque<FrameLayout> FileLogScanner::frames_in(std::size_t index, std::uint32_t offset) {
  const SegmentReader& segment = open(names_[index]);
  const bool newest = index + 1 == names_.size();
  const std::uint64_t stop = newest ? UINT64_MAX : names_[index + 1].first_frame;
  std::deque<FrameLayout> frames;
  while (frames.empty() || frames.back().header.number + 1 < stop) {
    std::optional<FrameLayout> frame = segment.header_at(offset);
    if (!frame) {
      const std::optional<FrameLayout> later = segment.search_from(offset);
      frame = segment.header_at(offset);  // A server may have written it during the search.
      if (!frame) frame = later;
    }
    if (!frame || frame->header.number >= stop) break;
    offset = frames.emplace_back(*frame).end();
  }
  if (newest && !frames.empty()) {
    const FrameLayout& last = frames.back();
    if (!last.matches_frame(segment.read(last.header.offset, last.frame_bytes))) frames.pop_back();
  }
  return frames;
}

void FileLogScanner::skip_spares() {
  SegmentId oldest = 0;
  for (std::size_t index = names_.size(); oldest == 0 && index-- > 0;) {
    const std::deque<FrameLayout> frames = frames_in(index, 0);
    if (!frames.empty()) oldest = frames.back().header.oldest_segment;
  }
  unsurveyed_ = std::ranges::lower_bound(names_, oldest, {}, &SegmentName::id) - names_.begin();
  if (oldest == 0) return;
  const SegmentName& first = names_[unsurveyed_];
  next_frame_ = first.first_frame;
  if (first.id == oldest) return;
  damage_.push_back(
      fmt::format("{}: segment {} is missing, with every frame before {}", directory_, oldest, next_frame_));
}

bool FileLogScanner::survey_next_segment() {
  if (unsurveyed_ == names_.size()) return false;
  const SegmentName& name = names_[unsurveyed_];
  const bool resumed = std::exchange(segment_, name.id) == name.id;
  if (!resumed) offset_ = 0;
  if (!resumed && name.first_frame < next_frame_) {
    throw StoreError(fmt::format("{} withdrew frame {} after a failed write: try again", directory_, name.first_frame));
  }
  if (name.first_frame > next_frame_) skip_to(name.first_frame, "before " + name.path(directory_));
  ahead_ = frames_in(unsurveyed_++, offset_);
  return true;
}

}  // namespace sluice
