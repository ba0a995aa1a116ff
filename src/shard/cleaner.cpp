#include "broker/cleaner.h"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "base/await.h"
#include "base/log.h"
#include "broker/tenure.h"

namespace sluice {
namespace {

// A queue that merely lags by a few segments empties them by itself, so they are not worth copying.
constexpr std::uint64_t slack_segments = 3;

// A FIFO queue's ids expire by themselves within minutes. Without this, each would be copied many times before then.
constexpr std::uint64_t slack_bytes_per_memo = 1 << 10;

// Each restart leaves a segment, however small. Counting each as this share of a full one bounds their number too.
constexpr std::uint32_t least_share_of_a_segment = 32;

// Read and copied between two commits: enough to outpace the producers, little enough not to stall them.
constexpr std::uint32_t step_bytes_max = 2 << 20;

constexpr Millis pause_after_failure{10'000};

// The messages whose bodies are in `segment`, as the facts that stored them, in steps of about `step_bytes`.
std::vector<pb::Facts> survivors_in(const State& state, SegmentId segment, std::uint32_t step_bytes) {
  std::multimap<std::uint32_t, pb::Fact> by_offset;
  const auto note = [&](PartitionId partition, Sequence sequence, std::string_view channel, const Message& message) {
    if (message.body.segment != segment) return;
    pb::Fact& fact = by_offset.emplace(message.body.offset, pb::Fact{})->second;
    fact.set_partition(partition);
    describe(*fact.mutable_stored(), sequence, channel, message);
  };
  for (const auto& [id, partition] : state.partitions) {
    for (const auto& [sequence, message] : partition->messages()) note(id, sequence, message->channel->name, *message);
  }
  for (const auto& [target, stream] : state.moves.outbound()) {
    for (const auto& [number, left] : stream.unsettled) note(left.partition, left.sequence, left.channel, left.message);
  }
  std::vector<pb::Facts> steps;
  for (auto& [offset, fact] : by_offset) {
    if (steps.empty() || offset - steps.back().facts(0).stored().body_offset() >= step_bytes) steps.emplace_back();
    *steps.back().add_facts() = std::move(fact);
  }
  return steps;
}

}  // namespace

void Cleaner::poke() {
  if (copying_) return;
  GroupCommit& commit = tenure_.commit();
  while (commit.segments().size() > 1 && !needed(commit.segments().front().id)) commit.drop_oldest_segment();
  plan_round();
  if (commit.segments().size() > 1 && commit.written(commit.segments().front().id) &&
      (making_room() || copying_pays())) {
    copying_ = true;
    spawn(empty_oldest(tenure_.shared_from_this()));
  }
}

// Waste lies behind the backlog, so reaching it means copying all of that. Only new waste earns another round.
void Cleaner::plan_round() {
  const GroupCommit& commit = tenure_.commit();
  if (!commit.headroom().disk_full()) return round_.reset();
  if (round_ && commit.segments().front().id < round_->through) return;
  if (round_) round_->under_way = false;

  const std::uint64_t live = tenure_.engine().state().commons.usage.live_bytes();
  const std::uint64_t worthwhile = commit.headroom().portion();
  const auto waste = static_cast<std::int64_t>(commit.bodiless_bytes() - live);
  if (round_ && waste - round_->waste_at_start < static_cast<std::int64_t>(worthwhile)) return;
  if (commit.segments().size() < 2 || commit.log_bytes() < live + worthwhile) return;
  round_ = Round{.through = commit.segments().back().id, .waste_at_start = waste};
}

bool Cleaner::copying_pays() const {
  if (tenure_.commit().headroom().disk_full()) return false;
  const std::uint32_t segment_bytes = tenure_.platform().limits.segment_bytes_max;
  const Usage& usage = tenure_.engine().state().commons.usage;
  const std::uint64_t allowed =
      2 * usage.live_bytes() + slack_bytes_per_memo * usage.memos() + slack_segments * segment_bytes;
  return tenure_.commit().log_bytes(segment_bytes / least_share_of_a_segment) > allowed;
}

bool Cleaner::needed(SegmentId segment) const {
  return !tenure_.ended() && tenure_.engine().state().commons.usage.needs(segment);
}

std::uint32_t Cleaner::step_bytes() const {
  const Headroom& headroom = tenure_.commit().headroom();
  return headroom.disk_full() ? static_cast<std::uint32_t>(std::min<std::uint64_t>(step_bytes_max, headroom.portion()))
                              : step_bytes_max;
}

Task<> Cleaner::empty_oldest(std::shared_ptr<Tenure> alive) {
  const SegmentSize oldest = alive->commit().segments().front();
  bool frames_readable = true;
  while (needed(oldest.id)) {
    try {
      if (frames_readable) {
        co_await copy_frames(oldest);
        break;
      }
      co_await copy_from_index(oldest.id);
    } catch (const StoreError& error) {
      log_error(fmt::format("Shard {} cannot read a segment to reclaim it: {}", alive->shard(), error.what()));
      if (std::exchange(frames_readable, false)) continue;
    }
    // What is left is a body that the disk will not give, or a deduplication id, which soon expires.
    if (!needed(oldest.id)) break;
    alive->run([&] { stuck_ = true; });
    co_await alive->pause(pause_after_failure);
  }
  alive->run([&] {
    alive->commit().drop_oldest_segment();
    copying_ = stuck_ = false;
  });
}

Task<> Cleaner::copy_frames(SegmentSize segment) {
  for (std::uint32_t offset = 0; offset < segment.bytes && needed(segment.id);) {
    std::vector<StoredFrame> frames;
    Job read = [&, step = step_bytes()] {
      frames = tenure_.log().read_frames(segment.id, offset, segment.bytes, step);
    };
    co_await run_on(*tenure_.platform().readers, std::move(read));
    offset = frames.back().offset + static_cast<std::uint32_t>(frames.back().bytes.size());
    tenure_.run([&] {
      for (const StoredFrame& frame : frames) {
        google::protobuf::Arena arena;
        tenure_.engine().rescue(parse_facts(frame.facts(), arena), segment.id, [&](const pb::Stored& fact) {
          return checked_body(frame.body_at(fact.body_offset(), fact.body_bytes()), fact.sequence());
        });
      }
    });
    co_await commit_step(segment.id);
  }
}

// Memory still knows all that a damaged frame said, so dropping its segment this way heals the log.
Task<> Cleaner::copy_from_index(SegmentId segment) {
  const std::vector<pb::Facts> steps = survivors_in(tenure_.engine().state(), segment, step_bytes());
  for (const pb::Facts& survivors : steps) {
    if (needed(segment)) co_await copy_bodies(segment, survivors);
  }
}

Task<> Cleaner::copy_bodies(SegmentId segment, const pb::Facts& survivors) {
  std::map<std::uint32_t, std::string> by_offset;
  Job read = [&] {
    for (const pb::Fact& fact : survivors.facts()) {
      const BodyPlace place{segment, fact.stored().body_offset(), fact.stored().body_bytes()};
      by_offset[place.offset] = read_stored_body(tenure_.log(), place);
    }
  };
  co_await run_on(*tenure_.platform().readers, std::move(read));
  tenure_.run([&] {
    tenure_.engine().rescue(survivors, segment, [&](const pb::Stored& fact) {
      return checked_body(by_offset.at(fact.body_offset()), fact.sequence());
    });
  });
  co_await commit_step(segment);
}

// The last step shares its frame with the drop. On a full disk, a copy must take no more than it frees.
Task<> Cleaner::commit_step(SegmentId segment) {
  tenure_.commit().note_cleaning();
  if (!needed(segment)) co_return;
  Pending<bool> durable;
  tenure_.commit().when_durable(durable.resolver());
  co_await durable;
}

// Damage stays damage: the copy's body is empty.
std::string_view Cleaner::checked_body(std::string_view stored, Sequence sequence) {
  if (const auto body = open_body(stored, sequence)) return *body;
  tenure_.keep_damaged(sequence, std::string(stored));
  return {};
}

}  // namespace sluice
