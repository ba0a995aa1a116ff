#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <google/protobuf/arena.h>

#include "broker/body_cache.h"
#include "broker/framer.h"
#include "broker/headroom.h"
#include "broker/platform.h"
#include "engine/ports.h"

namespace sluice {

class Tenure;

// Gathers a shard's facts into frames and writes one frame at a time. Whatever arrives during a write shares the next.
class GroupCommit final : public Journal {
 public:
  // Given false if the facts may not be durable.
  using Waiter = absl::AnyInvocable<void(bool durable)>;

  GroupCommit(Tenure& tenure, std::uint64_t seed);

  // Comes before the first fact, and blocks. An unused log takes no reserve, unless a write to it has failed.
  void resume(const LogState& recovered, bool after_failure);

  pb::Fact& add_fact() override;
  BodyPlace add_body(Sequence sequence, std::string_view body) override;
  [[nodiscard]] SegmentId segment() const override { return framer_.segments().back().id; }

  // Calls back once every fact added so far is durable, at once if they already are.
  void when_durable(Waiter waiter);

  // Call between calls to the engine: gets the open frame on its way.
  void flush_soon();

  // Fails every waiter, now and later, and writes nothing more.
  void abandon();

  [[nodiscard]] std::size_t unwritten_bytes() const { return unwritten_bytes_; }

  // The open frame holds new messages, so a full disk may refuse it.
  void note_intake() { intake_ = facts_ != nullptr; }

  // The open frame is the cleaner's doing, so it is not a reason for more cleaning.
  void note_cleaning() { cleaning_ = facts_ != nullptr; }

  [[nodiscard]] const Headroom& headroom() const { return headroom_; }

  // Looks whether a full disk has room again.
  void probe_room();

  // Of all frames so far that held only facts, but for the cleaner's.
  [[nodiscard]] std::uint64_t bodiless_bytes() const { return bodiless_bytes_; }

  // The stored form of a body that is still in memory. Any other is on the disk.
  [[nodiscard]] std::optional<std::string_view> cached(BodyPlace place) const;

  [[nodiscard]] const std::deque<SegmentSize>& segments() const { return framer_.segments(); }
  [[nodiscard]] std::uint64_t log_bytes(std::uint32_t segment_bytes_least = 0) const;
  [[nodiscard]] bool written(SegmentId segment) const;
  void drop_oldest_segment();

  // A pinned segment is not reused, even once dropped.
  void pin(SegmentId segment) { pinned_.insert(segment); }
  void unpin(SegmentId segment) { pinned_.erase(pinned_.find(segment)); }

 private:
  struct Batch {
    Frame frame;
    std::vector<Waiter> waiters;
    bool intake = false;
  };

  void open_frame();
  void seal();
  void write_next();
  void on_written();
  template <class Work, class Done>
  void use_log(Work work, Done done);
  void note_room(std::uint64_t held);

  Tenure& tenure_;
  Framer framer_;
  BodyCache cache_;

  std::vector<char> arena_block_;
  google::protobuf::Arena arena_;
  pb::Facts* facts_ = nullptr;  // Of the open frame, if there is one.
  std::string fact_bytes_;
  std::vector<Waiter> open_waiters_;
  bool intake_ = false;
  bool cleaning_ = false;
  std::uint32_t segment_bytes_target_ = 0;

  Headroom headroom_;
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
