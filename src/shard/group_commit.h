#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <google/protobuf/arena.h>

#include "shard/body_cache.h"
#include "shard/disk_budget.h"
#include "shard/platform.h"
#include "shard/session_scope.h"
#include "store/framer.h"

namespace sluice {

// Gathers a shard's facts into frames and writes one frame at a time. Whatever arrives during a write shares the next.
class GroupCommit final : public Journal {
 public:
  // Called with false if the facts may not be durable.
  using Waiter = absl::AnyInvocable<void(bool durable)>;

  struct Parts {
    SessionScope& session;
    Log& log;
    Executor& writers;
    const Engine& engine;  // The source of the facts. The constructor does not use it.
    StorageLimits limits;  // This shard's share.
    std::function<void()> on_committed;
    std::function<void(const std::string& cause)> on_failure;
  };

  GroupCommit(Parts parts, std::uint64_t seed);

  // Call before the first fact. Blocks. An empty log reserves no disk space, unless a write to it has failed.
  void resume(const LogState& recovered, bool after_failure);

  pb::Fact& add_fact() override;
  BodyPlace add_body(Sequence sequence, std::string_view body) override;
  [[nodiscard]] SegmentId segment() const override { return framer_.segments().back().id; }

  // Calls back once every fact added so far is durable, at once if they already are.
  void when_durable(Waiter waiter);

  // Schedules the write of the open frame. Call it only between calls to the engine.
  void flush_soon();

  // Fails every waiter, now and later, and writes nothing more.
  void abandon();

  [[nodiscard]] std::size_t unwritten_bytes() const { return unwritten_bytes_; }
  [[nodiscard]] std::size_t cached_bytes() const { return cache_.bytes() + lent_bytes_; }
  [[nodiscard]] std::size_t cache_bytes_max() const { return parts_.limits.cache_bytes; }

  // Sets how much of the cache's memory is used for other bodies, and evicts frames to make room for them.
  void lend_cache(std::size_t bytes);

  // Marks the open frame as holding new messages, so that it may be refused on a full disk.
  void note_intake() { intake_ = facts_ != nullptr; }

  // Marks the open frame as the cleaner's, so that its bytes do not trigger more cleaning.
  void note_cleaning() { cleaning_ = facts_ != nullptr; }

  [[nodiscard]] const DiskBudget& disk_budget() const { return disk_budget_; }

  // Checks whether a full disk has space again.
  void probe_room();

  // The total size of the frames so far that held no bodies, except the cleaner's.
  [[nodiscard]] std::uint64_t bodiless_bytes() const { return bodiless_bytes_; }

  // Returns a body's stored bytes if they are still in memory. Otherwise they are on disk.
  [[nodiscard]] std::optional<std::string_view> cached(BodyPlace place) const;

  [[nodiscard]] const std::deque<SegmentSize>& segments() const { return framer_.segments(); }
  [[nodiscard]] std::uint64_t log_bytes(std::uint32_t segment_bytes_least = 0) const;
  [[nodiscard]] std::uint32_t segment_bytes_max() const { return parts_.limits.segment_bytes_max; }
  [[nodiscard]] bool written(SegmentId segment) const;
  void drop_oldest_segment();

  // A pinned segment is not reused, even once dropped.
  void pin(SegmentId segment) { pinned_.insert(segment); }
  void unpin(SegmentId segment) { pinned_.erase(pinned_.find(segment)); }

 private:
  struct Batch {
    [[nodiscard]] bool lacks_room(const Log& log, const DiskBudget& budget) const;

    Frame frame;
    std::vector<Waiter> waiters;
    bool intake = false;
  };

  void open_frame();
  void grow_segment_target(std::uint32_t filled);
  void seal();
  void write_next();
  bool begin_append();
  void append_on_a_thread(bool top_up, std::optional<SegmentId> release_before);
  void on_written();
  void trim_cache();
  template <class Work, class Done>
  void use_log(Work work, Done done);
  void note_room(std::uint64_t held);

  Parts parts_;
  Framer framer_;
  BodyCache cache_;
  std::size_t lent_bytes_ = 0;
  std::uint64_t durable_through_ = 0;  // A frame's number.

  std::vector<char> arena_block_;
  google::protobuf::Arena arena_;
  pb::Facts* facts_ = nullptr;  // Of the open frame, if there is one.
  std::string fact_bytes_;
  std::vector<Waiter> open_waiters_;
  bool intake_ = false;
  bool cleaning_ = false;
  std::uint32_t segment_bytes_target_ = 0;

  DiskBudget disk_budget_;
  std::uint64_t reserve_asked_ = 0;
  std::uint64_t bodiless_bytes_ = 0;
  bool probe_due_ = false;

  std::deque<Batch> sealed_;  // The first is being written.
  std::size_t unwritten_bytes_ = 0;
  std::multiset<SegmentId> pinned_;
  SegmentId released_before_ = 0;
  bool writing_ = false;
  bool flush_posted_ = false;
  bool abandoned_ = false;
};

}  // namespace sluice
