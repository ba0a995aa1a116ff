#include "store/file/file_recovery.h"

#include <algorithm>
#include <deque>
#include <future>
#include <utility>

#include <fmt/format.h>

#include "telemetry/log.h"

// A segment is opened only once every earlier frame is durable, and its name gives its first frame's number. So only
// the newest segment has an open end, and only its last frame can be torn. Any other flaw is damage.

namespace sluice {
namespace {

constexpr std::size_t segments_read_ahead = 6;
constexpr std::uint64_t read_ahead_bytes_min = 4 << 20;  // A smaller segment is not worth a thread.

void check_number(const SegmentReader& segment, const FrameLayout& frame, std::uint64_t expected) {
  if (frame.header.number == expected) return;
  segment.throw_damaged(frame.header.offset,
                        fmt::format("frame {} stands where frame {} belongs", frame.header.number, expected));
}

// Only one frame is ever in flight, so a header beyond the end proves that the log did not end there.
void check_nothing_follows(const SegmentReader& segment, std::uint32_t end) {
  const std::optional<FrameLayout> later = segment.search_from(end);
  if (!later) return;
  segment.throw_damaged(end, fmt::format("a frame's header is unreadable, yet frame {} follows at offset {}",
                                         later->header.number, later->header.offset));
}

class Recovery {
 public:
  Recovery(FileSystem& file_system, const std::string& directory) : file_system_(file_system), directory_(directory) {}

  RecoveredFiles run(const Log::Replay& replay) {
    find_segments();
    if (names_.empty()) return {};

    std::optional<FrameHeader> last = settle_newest_segment();
    next_frame_ = last ? last->number + 1 : names_.back().first_frame;
    const bool blank = !last;
    if (!last && next_frame_ > 1) last = last_frame_of_older_segments();
    const std::size_t oldest = last ? index_of_segment(last->oldest_segment) : 0;

    RecoveredFiles files{.state = {.next_frame = next_frame_, .next_segment = names_.back().id + 1}};
    if (last) files.state.time = last->time;
    if (blank) files.blank = names_.back();
    const std::size_t written = names_.size() - (blank ? 1 : 0);
    std::deque<std::future<void>> reads_ahead;
    for (std::size_t index = 0; index < written; ++index) {
      (index < oldest ? files.spares : files.kept).push_back(names_[index]);
      if (index < oldest) continue;
      if (reads_ahead.size() == segments_read_ahead) reads_ahead.pop_front();
      if (index + segments_read_ahead < written) reads_ahead.push_back(read_ahead(index + segments_read_ahead));
      const std::optional<FrameLayout> final_frame = replay_segment(index, replay);
      files.state.segments.push_back({names_[index].id, final_frame ? final_frame->end() : 0});
    }
    return files;
  }

 private:
  void find_segments() {
    names_ = list_segments(file_system_, directory_);
    const auto clash = std::ranges::adjacent_find(names_, [](const SegmentName& one, const SegmentName& next) {
      return one.id == next.id || one.first_frame > next.first_frame;
    });
    if (clash == names_.end()) return;
    throw StoreDamaged(fmt::format("{} is damaged: {} and {} cannot belong to one log", directory_, clash->file_name(),
                                   std::next(clash)->file_name()));
  }

  // Finds the newest segment's last complete frame, makes it durable, and returns its header.
  std::optional<FrameHeader> settle_newest_segment() {
    const SegmentReader segment(file_system_, directory_, names_.back());
    std::optional<FrameLayout> last;
    std::optional<FrameLayout> previous;
    std::uint64_t number = segment.name().first_frame;
    while (const auto frame = segment.header_at(last ? last->end() : 0)) {
      check_number(segment, *frame, number++);
      previous = std::exchange(last, frame);
    }
    check_nothing_follows(segment, last ? last->end() : 0);
    if (last && !make_durable_if_whole(segment, *last)) {
      log_warning(fmt::format("{}: dropping the last frame, at offset {}, whose write was cut short", segment.path(),
                              last->header.offset));
      last = previous;
    }
    return last ? std::optional(last->header) : std::nullopt;
  }

  // After a failed sync the page cache can hold bytes that no later sync will write, so the frame is written again.
  bool make_durable_if_whole(const SegmentReader& segment, const FrameLayout& frame) {
    const std::shared_ptr<char> memory = allocate_aligned(frame.frame_bytes, block_bytes);
    const std::string_view bytes(memory.get(), segment.read(frame.header.offset, {memory.get(), frame.frame_bytes}));
    if (!frame.matches_frame(bytes)) return false;
    SegmentWriter writer(file_system_, segment.path());
    writer.write(frame.header.offset, bytes, true);
    writer.sync();
    return true;
  }

  FrameHeader last_frame_of_older_segments() {
    for (std::size_t index = names_.size(); index-- > 0;) {
      if (const auto frame = replay_segment(index, [](SegmentId, std::string_view) {})) return frame->header;
    }
    throw_missing(names_.front().id - 1);
  }

  [[nodiscard]] std::size_t index_of_segment(SegmentId id) const {
    const auto found = std::ranges::find(names_, id, &SegmentName::id);
    if (found == names_.end()) throw_missing(id);
    return found - names_.begin();
  }

  // One segment's reads are serial, since each frame locates the next, but several segments can be read in parallel.
  // This only warms the page cache. It ignores errors, which the real replay will hit again.
  std::future<void> read_ahead(std::size_t index) {
    if (file_system_.open_for_reading(names_[index].path(directory_))->size() < read_ahead_bytes_min) return {};
    return std::async(std::launch::async, [this, index] { replay_segment(index, [](SegmentId, std::string_view) {}); });
  }

  // Returns the segment's last frame, unless it is empty.
  std::optional<FrameLayout> replay_segment(std::size_t index, const Log::Replay& replay) {
    const SegmentName& name = names_[index];
    const bool newest = index + 1 == names_.size();
    const std::uint64_t stop = newest ? next_frame_ : names_[index + 1].first_frame;
    const SegmentReader segment(file_system_, directory_, name);

    std::optional<FrameLayout> last;
    std::optional<FrameLayout> frame = segment.header_at(0);
    for (std::uint64_t number = name.first_frame; number < stop; ++number) {
      const std::uint32_t offset = last ? last->end() : 0;
      if (!frame && !newest && names_[index + 1].id != name.id + 1) throw_missing(name.id + 1);
      if (!frame) segment.throw_damaged(offset, fmt::format("the header of frame {} is unreadable", number));
      check_number(segment, *frame, number);

      // One read takes the facts, the padding and the next header.
      const std::size_t to_end = frame->frame_bytes - frame->facts_offset;
      const std::string bytes = segment.read(offset + frame->facts_offset, to_end + frame_header_bytes);
      const std::string_view facts = std::string_view(bytes).substr(0, frame->facts_bytes);
      if (bytes.size() < to_end) segment.throw_damaged(offset, fmt::format("the file ends within frame {}", number));
      if (!frame->matches_facts(facts)) {
        segment.throw_damaged(offset, fmt::format("the facts of frame {} fail their checksum", number));
      }
      replay(name.id, facts);
      last = frame;
      frame = segment.header_at(last->end(), std::string_view(bytes).substr(to_end));
    }
    return last;
  }

  [[noreturn]] void throw_missing(SegmentId id) const {
    throw StoreDamaged(fmt::format("{} is damaged: segment {} is missing", directory_, id));
  }

  FileSystem& file_system_;
  const std::string& directory_;
  std::vector<SegmentName> names_;  // Oldest first.
  std::uint64_t next_frame_ = 1;
};

}  // namespace

RecoveredFiles recover_files(FileSystem& file_system, const std::string& directory, const Log::Replay& replay) {
  return Recovery(file_system, directory).run(replay);
}

}  // namespace sluice
