#include "shard/cleaner.h"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "async/await.h"
#include "store/facts.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// A queue that merely lags by a few segments empties them by itself, so they are not worth copying.
constexpr std::uint64_t slack_segments = 3;

// Extra log allowed for each deduplication id or receive attempt. They expire in minutes, so copying them is wasteful.
constexpr std::uint64_t slack_bytes_per_id = 1 << 10;

// Each restart leaves a segment, however small. Counting each as at least 1/32 of a full one bounds their number.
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
  while (commit_.segments().size() > 1 && !needed(commit_.segments().front().id)) commit_.drop_oldest_segment();
  plan_round();
  if (commit_.segments().size() > 1 && commit_.written(commit_.segments().front().id) &&
      (making_room() || copying_pays())) {
    copying_ = true;
    spawn(empty_oldest(session_.shared_from_this()));
  }
}

// Dead space lies after the backlog in the log, so a round copies the whole backlog. Only new dead space justifies one.
void Cleaner::plan_round() {
  if (!commit_.disk_budget().disk_full()) return round_.reset();
  if (round_ && commit_.segments().front().id < round_->through) return;
  if (round_) round_->under_way = false;

  const std::uint64_t live = engine_.state().shared.usage.live_bytes();
  const std::uint64_t worthwhile = commit_.disk_budget().portion();
  const auto waste = static_cast<std::int64_t>(commit_.bodiless_bytes() - live);
  if (round_ && waste - round_->waste_at_start < static_cast<std::int64_t>(worthwhile)) return;
  if (commit_.segments().size() < 2 || commit_.log_bytes() < live + worthwhile) return;
  round_ = Round{.through = commit_.segments().back().id, .waste_at_start = waste};
}

bool Cleaner::copying_pays() const {
  if (commit_.disk_budget().disk_full()) return false;
  const std::uint32_t segment_bytes = commit_.segment_bytes_max();
  const Usage& usage = engine_.state().shared.usage;
  const std::uint64_t allowed =
      2 * usage.live_bytes() + slack_bytes_per_id * usage.expiring_facts() + slack_segments * segment_bytes;
  return commit_.log_bytes(segment_bytes / least_share_of_a_segment) > allowed;
}

bool Cleaner::needed(SegmentId segment) const {
  return !session_.ended() && engine_.state().shared.usage.needs(segment);
}

std::uint32_t Cleaner::step_bytes() const {
  const DiskBudget& disk_budget = commit_.disk_budget();
  return disk_budget.disk_full()
             ? static_cast<std::uint32_t>(std::min<std::uint64_t>(step_bytes_max, disk_budget.portion()))
             : step_bytes_max;
}

Task<> Cleaner::empty_oldest(std::shared_ptr<SessionScope> alive) {
  const SegmentSize oldest = commit_.segments().front();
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
    // What remains is an unreadable body, or a deduplication id, which soon expires.
    if (!needed(oldest.id)) break;
    alive->run([&] { stuck_ = true; });
    co_await alive->pause(pause_after_failure);
  }
  alive->run([&] {
    commit_.drop_oldest_segment();
    copying_ = stuck_ = false;
  });
}

Task<> Cleaner::copy_frames(SegmentSize segment) {
  for (std::uint32_t offset = 0; offset < segment.bytes && needed(segment.id);) {
    std::vector<StoredFrame> frames;
    Job read = [&, step = step_bytes()] { frames = log_.read_frames(segment.id, offset, segment.bytes, step); };
    co_await run_on(readers_, std::move(read));
    offset = frames.back().offset + static_cast<std::uint32_t>(frames.back().bytes.size());
    session_.run([&] {
      for (const StoredFrame& frame : frames) {
        google::protobuf::Arena arena;
        engine_.copy_forward(parse_facts(frame.facts(), arena), segment.id, [&](const pb::Stored& fact) {
          return bodies_.open(frame.body_at(fact.body_offset(), fact.body_bytes()), fact.sequence());
        });
      }
    });
    co_await commit_step(segment.id);
  }
}

// Copies using the in-memory index, for a segment with damaged frames. Dropping the segment then repairs the log.
Task<> Cleaner::copy_from_index(SegmentId segment) {
  const std::vector<pb::Facts> steps = survivors_in(engine_.state(), segment, step_bytes());
  for (const pb::Facts& survivors : steps) {
    if (needed(segment)) co_await copy_bodies(segment, survivors);
  }
}

Task<> Cleaner::copy_bodies(SegmentId segment, const pb::Facts& survivors) {
  std::vector<BodyPlace> places;
  for (const pb::Fact& fact : survivors.facts())
    places.push_back({segment, fact.stored().body_offset(), fact.stored().body_bytes()});
  std::map<std::uint32_t, std::string> by_offset;
  Job read = [&] {
    BodiesRead found = log_.read_bodies(places);
    if (!found.error.empty()) throw StoreError(found.error);
    for (std::size_t at = 0; at < places.size(); ++at) by_offset[places[at].offset] = std::move(*found.bodies[at]);
  };
  co_await run_on(readers_, std::move(read));
  session_.run([&] {
    engine_.copy_forward(survivors, segment, [&](const pb::Stored& fact) {
      return bodies_.open(by_offset.at(fact.body_offset()), fact.sequence());
    });
  });
  co_await commit_step(segment);
}

// The last step is committed in one frame with the segment's drop: on a full disk, it must not take more than it frees.
Task<> Cleaner::commit_step(SegmentId segment) {
  commit_.note_cleaning();
  if (!needed(segment)) co_return;
  Pending<bool> durable;
  commit_.when_durable(durable.resolver());
  co_await durable;
}

}  // namespace sluice
