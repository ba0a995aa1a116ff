#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/check.h"
#include "base/process_limits.h"
#include "store/file/file_recovery.h"
#include "store/file/file_store.h"
#include "store/file/newest_mark.h"
#include "store/file/reserve.h"
#include "store/file/segment_file.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// Old segment files kept for reuse. Enough for a steady load; more would hold the space that a drained backlog frees.
constexpr std::size_t spares_max = 3;

class FileLog final : public Log {
 public:
  FileLog(FileSystem& file_system, const std::string& store_directory, std::string_view name)
      : file_system_(file_system),
        store_directory_(store_directory),
        directory_(fmt::format("{}/{}", store_directory, name)),
        mark_{std::string(name)},
        reserve_(file_system, directory_) {}

  ~FileLog() override { await_removals(); }

  [[nodiscard]] std::uint32_t alignment() const override { return block_bytes; }

  LogState recover(const Replay& replay) override {
    await_removals();
    tail_.reset();
    writer_.reset();
    check_mark();
    RecoveredFiles files = recover_files(file_system_, directory_, replay);
    {
      const std::lock_guard lock(mutex_);
      readers_.clear();
      opening_order_.clear();
      segments_.clear();
      for (const SegmentName& name : files.kept) segments_.emplace(name.id, name);
    }
    spares_ = std::move(files.spares);
    blank_ = files.blank;
    remove_spares_beyond(spares_max);
    await_removals();
    tail_ = Tail{.next_frame = files.state.next_frame, .segment = files.state.next_segment - 1};
    return std::move(files.state);
  }

  void append(const Frame& frame) override {
    require_next(frame);
    const FrameHeader& header = frame.header();
    tail_.reset();
    if (header.offset == 0) open_segment({header.segment, header.number, header.salt});
    reserve_.spend_on(frame.bytes().size(), [&] { writer_->write(header.offset, frame.bytes(), short_of_room()); });
    writer_->sync();
    tail_ = tail_after(frame);
  }

  bool begin_append(const Frame& frame, WriteEnded ended) override {
    require_next(frame);
    if (frame.header().offset == 0 || short_of_room()) return false;
    auto note = [this, &frame, ended = std::move(ended)](const WriteOutcome& outcome) mutable {
      if (outcome.kind == WriteOutcome::durable) tail_ = tail_after(frame);
      if (outcome.kind == WriteOutcome::failed) tail_.reset();
      ended(outcome);
    };
    return writer_->begin_overwrite(frame.header().offset, frame.bytes(), std::move(note));
  }

  void release_before(SegmentId oldest) override {
    std::vector<std::shared_ptr<const SegmentReader>> closed;
    {
      const std::lock_guard lock(mutex_);
      while (!readers_.empty() && readers_.begin()->first < oldest)
        closed.push_back(std::move(readers_.extract(readers_.begin()).mapped()));
      std::erase_if(opening_order_, [oldest](SegmentId id) { return id < oldest; });
      while (!segments_.empty() && segments_.begin()->first < oldest) {
        spares_.push_back(segments_.extract(segments_.begin()).mapped());
      }
    }
    // When the file is reused, no write over a cached page can be begun without blocking.
    for (auto& reader : closed) file_system_.do_soon([reader = std::move(reader)] { reader->drop_cached_pages(); });
    remove_spares_beyond(spares_max);
  }

  void reserve(std::uint64_t bytes) override {
    reserve_wanted_ = bytes;
    reserve_.resize(bytes);
    if (!short_of_room() || (spares_.empty() && !removals_.valid())) return;
    remove_spares_beyond(0);
    await_removals();
    file_system_.sync_directory(directory_);
    reserve_.resize(bytes);
  }

  [[nodiscard]] std::uint64_t reserved() const override { return reserve_.bytes(); }

  void set_aside(MessageId message, std::string_view stored) override {
    const auto file = file_system_.open_for_writing(fmt::format("{}/damaged-{}", directory_, message));
    file->write(0, stored);
    file->sync();
  }

  std::string read_body(BodyPlace place) override {
    const auto segment = reader(place.segment);
    std::string bytes = segment->read(place.offset, place.bytes);
    if (bytes.size() < place.bytes) segment->throw_damaged(place.offset, "the file ends within a body");
    return bytes;
  }

  bool read_at_once(SegmentId segment, std::uint32_t offset, std::span<char> into) override {
    const std::unique_lock lock(mutex_, std::try_to_lock);  // The lock's holder may be blocked on a file.
    const auto open = lock ? find_open_reader(segment) : nullptr;
    return open && open->read_at_once(offset, into);
  }

  std::vector<StoredFrame> read_frames(SegmentId segment, std::uint32_t offset, std::uint32_t end,
                                       std::uint32_t bytes_wanted) override {
    return reader(segment)->read_frames(offset, end, bytes_wanted);
  }

 private:
  // Where the next frame may go.
  struct Tail {
    std::uint64_t next_frame = 0;
    SegmentId segment = 0;
    std::uint32_t end = 0;
    std::uint64_t salt = 0;
  };

  static Tail tail_after(const Frame& frame) {
    const FrameHeader& header = frame.header();
    return {.next_frame = header.number + 1,
            .segment = header.segment,
            .end = static_cast<std::uint32_t>(header.offset + frame.bytes().size()),
            .salt = header.salt};
  }

  void require_next(const Frame& frame) const {
    const FrameHeader& header = frame.header();
    require(tail_ && header.number == tail_->next_frame && frame.bytes().size() % block_bytes == 0);
    require(header.oldest_segment >= 1 && header.oldest_segment <= header.segment);
    require(header.offset == 0
                ? header.segment > tail_->segment
                : header.segment == tail_->segment && header.offset == tail_->end && header.salt == tail_->salt);
  }

  [[nodiscard]] bool short_of_room() const { return reserve_.bytes() < reserve_wanted_; }

  void check_mark() {
    mark_.segment = 0;
    for (const NewestMark& found : list_newest_marks(file_system_, store_directory_)) {
      if (found.log == mark_.log) mark_ = found;
    }
    const auto loss = mark_.segment == 0 ? std::nullopt : find_lost_end(file_system_, store_directory_, mark_);
    if (!loss) return;
    throw StoreDamaged(fmt::format("{}: put it back, or save the rest with sluice check --salvage", *loss));
  }

  // Needs no sync, since a mark that lags does no harm.
  void move_mark(SegmentId segment) {
    const NewestMark next{mark_.log, segment};
    reserve_.spend_on(0, [&] {
      if (mark_.segment != 0) return file_system_.rename(mark_.path(store_directory_), next.path(store_directory_));
      file_system_.open_for_writing(next.path(store_directory_));
    });
    mark_ = next;
  }

  // The rename is durable before the first write, so a power cut leaves an untouched spare or an empty segment.
  void open_segment(const SegmentName& name) {
    if (!writer_) {
      file_system_.create_directories(directory_);
      // A process may have created the directory and crashed before syncing its parent.
      file_system_.sync_directory(store_directory_);
    }
    const std::string path = name.path(directory_);
    reserve_.spend_on(0, [&] {
      if (blank_) {
        file_system_.rename(blank_->path(directory_), path);
        blank_.reset();
      } else if (const auto unread = spares_.empty() ? nullptr : lock_out_backups()) {
        file_system_.rename(spares_.back().path(directory_), path);
        spares_.pop_back();
      }
    });
    reserve_.spend_on(0, [&] { writer_.emplace(file_system_, path); });
    file_system_.sync_directory(directory_);
    move_mark(name.id);

    const std::lock_guard lock(mutex_);
    segments_.emplace(name.id, name);
  }

  // Null while a backup holds the directory's lock.
  std::shared_ptr<FileLock> lock_out_backups() {
    std::shared_ptr<FileLock> lock = backups_locked_out_.lock();
    if (!lock) backups_locked_out_ = lock = file_system_.try_lock_directory(directory_);
    return lock;
  }

  // Removing a full segment can take tens of milliseconds, so no commit waits for it. It needs no sync and may fail: a
  // file that is still there at the next recovery is a spare again.
  void remove_spares_beyond(std::size_t kept) {
    const std::shared_ptr<FileLock> lock = spares_.size() > kept ? lock_out_backups() : nullptr;
    if (!lock) return;
    std::vector<std::string> paths;
    for (; spares_.size() > kept; spares_.erase(spares_.begin())) paths.push_back(spares_.front().path(directory_));
    const auto done = std::make_shared<std::promise<void>>();
    removals_ = done->get_future();
    file_system_.do_soon([&file_system = file_system_, paths = std::move(paths), held = lock, done]() mutable {
      try {
        for (const std::string& path : paths) file_system.remove(path);
      } catch (const StoreError& error) {
        log_warning(error.what());
      }
      held.reset();
      done->set_value();
    });
  }

  void await_removals() {
    if (removals_.valid()) removals_.get();
  }

  [[nodiscard]] std::shared_ptr<const SegmentReader> find_open_reader(SegmentId id) const {
    const auto open = readers_.find(id);
    return open == readers_.end() ? nullptr : open->second;
  }

  std::shared_ptr<const SegmentReader> reader(SegmentId id) {
    const std::lock_guard lock(mutex_);
    if (auto open = find_open_reader(id)) return open;

    const auto found = segments_.find(id);
    if (found == segments_.end()) throw StoreError(fmt::format("{} has no segment {}", directory_, id));
    if (readers_.size() == readers_max_) {
      readers_.erase(opening_order_.front());
      opening_order_.pop_front();
    }
    auto opened = std::make_shared<SegmentReader>(file_system_, directory_, found->second);
    opening_order_.push_back(id);
    return readers_[id] = std::move(opened);
  }

  FileSystem& file_system_;
  const std::string store_directory_;
  const std::string directory_;
  const std::size_t readers_max_ = open_segments_max();

  // Used only by the appending thread.
  NewestMark mark_;           // Its segment is 0 if there is no such file.
  std::optional<Tail> tail_;  // Absent until recovery, and after a failed append.
  std::optional<SegmentWriter> writer_;
  std::vector<SegmentName> spares_;  // Oldest first.
  std::optional<SegmentName> blank_;
  std::weak_ptr<FileLock> backups_locked_out_;
  std::future<void> removals_;  // The last that was begun.
  Reserve reserve_;
  std::uint64_t reserve_wanted_ = 0;

  std::mutex mutex_;  // Guards what follows. Never held over a read that waits, a write or a sync.
  std::map<SegmentId, SegmentName> segments_;
  std::map<SegmentId, std::shared_ptr<const SegmentReader>> readers_;
  std::deque<SegmentId> opening_order_;
};

}  // namespace

// A long backlog has more segments than a process has descriptors. The most logs together take a sixteenth of those.
std::size_t open_segments_max() { return std::clamp<std::size_t>(open_files_max() / shards_max / 16, 16, 256); }

std::unique_ptr<Log> open_file_log(FileSystem& file_system, const std::string& store_directory, std::string_view name) {
  return std::make_unique<FileLog>(file_system, store_directory, name);
}

}  // namespace sluice
