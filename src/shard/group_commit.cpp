#include "shard/group_commit.h"

#include <algorithm>

#include <fmt/format.h>

#include "schema/serialize.h"
#include "telemetry/log.h"
#include "telemetry/timings.h"

namespace sluice {
namespace {

constexpr std::uint32_t segment_bytes_min = 1 << 20;

// A frame this full takes no further command, which bounds what recovery and the cleaner hold in memory at once.
constexpr std::size_t frame_body_bytes_full = 4 << 20;
constexpr int frame_facts_full = 50'000;

// AIO saves waking a thread, which matters only for small frames. Larger ones commit faster on a writer thread.
constexpr std::size_t aio_frame_bytes_max = 16 << 10;

constexpr std::size_t arena_block_bytes = 64 << 10;

}  // namespace

GroupCommit::GroupCommit(Parts parts, std::uint64_t seed)
    : parts_(std::move(parts)),
      framer_(parts_.log.alignment(), seed),
      arena_block_(arena_block_bytes),
      arena_(arena_block_.data(), arena_block_.size()) {}

void GroupCommit::resume(const LogState& recovered, bool after_failure) {
  framer_.resume(recovered);
  grow_segment_target(framer_.last_segment_bytes());
  disk_budget_.cover(std::min(segment_bytes_min, segment_bytes_max()));
  for (const SegmentSize& segment : recovered.segments) disk_budget_.cover(segment.bytes);
  disk_budget_.scale_to(log_bytes());
  if (recovered.segments.empty() && !after_failure) return;
  reserve_asked_ = disk_budget_.wanted();
  parts_.log.reserve(reserve_asked_);
  note_room(parts_.log.reserved());
}

pb::Fact& GroupCommit::add_fact() {
  open_frame();
  return *facts_->add_facts();
}

BodyPlace GroupCommit::add_body(Sequence sequence, std::string_view body) {
  open_frame();
  return framer_.builder().add_body(sequence, body);
}

void GroupCommit::when_durable(Waiter waiter) {
  if (abandoned_) return waiter(false);
  if (facts_) return open_waiters_.push_back(std::move(waiter));
  if (!sealed_.empty()) return sealed_.back().waiters.push_back(std::move(waiter));
  waiter(true);
}

void GroupCommit::flush_soon() {
  if (!facts_ || abandoned_) return;
  if (framer_.builder().bytes().size() >= frame_body_bytes_full || facts_->facts_size() >= frame_facts_full) seal();
  if (writing_ || flush_posted_) return;
  // Posted, so that the commands already queued on this loop can share the frame.
  flush_posted_ = true;
  parts_.session.loop().post([this, alive = parts_.session.shared_from_this()] {
    flush_posted_ = false;
    write_next();
  });
}

void GroupCommit::abandon() {
  abandoned_ = true;
  for (Batch& batch : sealed_) {
    for (Waiter& waiter : std::exchange(batch.waiters, {})) waiter(false);
  }
  for (Waiter& waiter : std::exchange(open_waiters_, {})) waiter(false);
}

std::optional<std::string_view> GroupCommit::cached(BodyPlace place) const {
  const SegmentSize& last = framer_.segments().back();
  if (place.segment == last.id && place.offset >= last.bytes) {
    const std::string_view open = framer_.builder().bytes();
    if (place.offset - last.bytes > open.size()) return std::nullopt;  // Only a corrupt log names such a place.
    return open.substr(place.offset - last.bytes, place.bytes);
  }
  return cache_.find(place);
}

void GroupCommit::lend_cache(std::size_t bytes) {
  if (std::exchange(lent_bytes_, bytes) < bytes) trim_cache();
}

void GroupCommit::trim_cache() {
  cache_.trim(parts_.engine.state().shared.usage, cache_bytes_max() - lent_bytes_, durable_through_);
}

bool GroupCommit::written(SegmentId segment) const {
  return segment < framer_.segments().back().id &&
         (sealed_.empty() || segment < sealed_.front().frame.header().segment);
}

void GroupCommit::drop_oldest_segment() {
  open_frame();  // A frame must record the new oldest segment, even if it has no facts.
  framer_.drop_oldest();
  note_cleaning();
}

std::uint64_t GroupCommit::log_bytes(std::uint32_t segment_bytes_least) const {
  std::uint64_t used = 0;
  for (const SegmentSize& segment : segments()) used += std::max(segment.bytes, segment_bytes_least);
  return used;
}

void GroupCommit::open_frame() {
  if (facts_) return;
  facts_ = google::protobuf::Arena::CreateMessage<pb::Facts>(&arena_);
  const std::uint32_t filled = framer_.last_segment_bytes();
  if (!framer_.begin(filled >= segment_bytes_target_ || (disk_budget_.disk_full() && filled >= disk_budget_.portion())))
    return;
  grow_segment_target(filled);
  parts_.engine.state().save(*facts_->add_facts()->mutable_counters());
}

void GroupCommit::grow_segment_target(std::uint32_t filled) {
  segment_bytes_target_ = std::min(std::max(2 * filled, segment_bytes_min), segment_bytes_max());
}

void GroupCommit::seal() {
  facts_->set_clock_lead(parts_.session.clock_lead().count());
  fact_bytes_.clear();
  append_serialized(fact_bytes_, *facts_);
  facts_ = nullptr;
  arena_.Reset();
  const bool has_bodies = framer_.builder().has_bodies();
  const Batch& batch = sealed_.emplace_back(Batch{framer_.seal(fact_bytes_, parts_.engine.now()),
                                                  std::exchange(open_waiters_, {}), std::exchange(intake_, false)});
  unwritten_bytes_ += batch.frame.bytes().size();
  disk_budget_.cover(framer_.last_segment_bytes());
  const bool cleaning = std::exchange(cleaning_, false);
  if (cleaning || batch.frame.header().offset == 0) disk_budget_.scale_to(log_bytes());
  if (has_bodies) {
    cache_.add(batch.frame);
  } else if (!cleaning) {
    bodiless_bytes_ += batch.frame.bytes().size();
  }
}

// Runs `work` on a writer thread and then, if it succeeded, `done` on the shard's loop.
template <class Work, class Done>
void GroupCommit::use_log(Work work, Done done) {
  writing_ = true;
  parts_.writers.post([this, work, done, alive = parts_.session.shared_from_this()]() mutable {
    std::optional<std::string> error;
    try {
      work(parts_.log);
    } catch (const StoreError& failure) {
      error = failure.what();
    }
    const std::uint64_t held = parts_.log.reserved();
    parts_.session.loop().post([this, done, held, error = std::move(error), alive = std::move(alive)] {
      writing_ = false;
      if (abandoned_) return;
      if (error) return parts_.on_failure(*error);
      note_room(held);
      done();
    });
  });
}

void GroupCommit::write_next() {
  if (writing_ || abandoned_) return;
  if (sealed_.empty() && facts_) seal();
  if (sealed_.empty()) return;

  const Batch& batch = sealed_.front();
  const SegmentId keep_from =
      std::min(batch.frame.header().oldest_segment, pinned_.empty() ? ~SegmentId{0} : *pinned_.begin());
  const bool release = std::exchange(released_before_, keep_from) < keep_from;
  const bool probe = std::exchange(probe_due_, false);
  const bool top_up = std::exchange(reserve_asked_, disk_budget_.wanted()) != disk_budget_.wanted() || probe;
  // Changing the reserve, or giving segments up, blocks.
  if (top_up || release || !begin_append())
    append_on_a_thread(top_up, release ? std::optional(keep_from) : std::nullopt);
}

bool GroupCommit::Batch::lacks_room(const Log& log, const DiskBudget& budget) const {
  return intake && log.reserved() < budget.kept_from_sends() + frame.bytes().size();
}

bool GroupCommit::begin_append() {
  const Batch& batch = sealed_.front();
  if (parts_.limits.no_aio || batch.frame.bytes().size() > aio_frame_bytes_max) return false;
  if (batch.lacks_room(parts_.log, disk_budget_)) return false;
  auto ended = [this, stopwatch = Stopwatch(), alive = parts_.session.shared_from_this()](const WriteOutcome& outcome) {
    writing_ = false;
    if (abandoned_) return;
    if (outcome.kind == WriteOutcome::declined) return append_on_a_thread(false, std::nullopt);
    if (outcome.kind == WriteOutcome::failed) return parts_.on_failure(outcome.error);
    timings().commits.add(stopwatch.elapsed());
    on_written();
  };
  writing_ = parts_.log.begin_append(batch.frame, std::move(ended));
  return writing_;
}

void GroupCommit::append_on_a_thread(bool top_up, std::optional<SegmentId> release_before) {
  const auto write = [&batch = sealed_.front(), room = disk_budget_, release_before, top_up](Log& log) {
    if (top_up) log.reserve(room.wanted());
    if (batch.lacks_room(log, room)) throw StoreFull("the disk is full");
    const Stopwatch stopwatch;
    log.append(batch.frame);
    timings().commits.add(stopwatch.elapsed());
    if (!release_before) return;
    log.release_before(*release_before);
    if (log.reserved() < room.wanted()) log.reserve(room.wanted());
  };
  use_log(write, [this] { on_written(); });
}

void GroupCommit::on_written() {
  Batch batch = std::move(sealed_.front());
  sealed_.pop_front();
  unwritten_bytes_ -= batch.frame.bytes().size();
  // Start only a sealed frame now. An open one waits until after the replies, to include the facts that they cause.
  if (!sealed_.empty()) write_next();
  durable_through_ = batch.frame.header().number;
  trim_cache();
  for (Waiter& waiter : batch.waiters) waiter(true);
  parts_.on_committed();
}

void GroupCommit::probe_room() {
  probe_due_ = writing_;
  if (writing_ || abandoned_) return;
  reserve_asked_ = disk_budget_.wanted();
  use_log([wanted = reserve_asked_](Log& log) { log.reserve(wanted); },
          [this] {
            write_next();
            parts_.on_committed();
          });
}

void GroupCommit::note_room(std::uint64_t held) {
  const bool was_full = disk_budget_.disk_full();
  disk_budget_.set_missing(reserve_asked_ - std::min(reserve_asked_, held));
  if (was_full == disk_budget_.disk_full()) return;
  if (was_full) return log_info(fmt::format("Shard {} has disk space again", parts_.session.shard()));
  log_warning(fmt::format("The disk is full: shard {} refuses sends until there is room", parts_.session.shard()));
}

}  // namespace sluice
