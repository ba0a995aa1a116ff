#include "broker/cleaner.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/await.h"
#include "base/log.h"
#include "broker/tenure.h"

namespace sluice {
namespace {

// A queue that merely lags by a few segments empties them by itself, so they are not worth copying.
constexpr std::uint64_t slack_segments = 3;

// Each restart leaves a segment, however small. Counting each as this share of a full one bounds their number too.
constexpr std::uint32_t least_share_of_a_segment = 32;

// Read and copied between two commits: enough to outpace the producers, little enough not to stall them.
constexpr std::uint32_t step_bytes = 2 << 20;

constexpr Millis pause_after_failure{10'000};

}  // namespace

void Cleaner::poke() {
  if (copying_) return;
  GroupCommit& commit = tenure_.commit();
  const Usage& usage = tenure_.engine().state().commons.usage;
  while (commit.segments().size() > 1 && !usage.needs(commit.segments().front().id)) commit.drop_oldest_segment();
  if (commit.segments().size() > 1 && commit.written(commit.segments().front().id) && copying_pays()) {
    copying_ = true;
    spawn(empty_oldest(tenure_.shared_from_this()));
  }
}

bool Cleaner::copying_pays() const {
  const std::uint32_t segment_bytes = tenure_.platform().limits.segment_bytes_max;
  const std::uint64_t allowed =
      2 * tenure_.engine().state().commons.usage.live_bytes() + slack_segments * segment_bytes;
  std::uint64_t used = 0;
  for (const SegmentSize& segment : tenure_.commit().segments()) {
    used += std::max(segment.bytes, segment_bytes / least_share_of_a_segment);
  }
  return used > allowed;
}

Task<> Cleaner::empty_oldest(std::shared_ptr<Tenure> alive) {
  const SegmentSize oldest = alive->commit().segments().front();
  std::uint32_t offset = 0;
  while (!alive->ended() && offset < oldest.bytes && alive->engine().state().commons.usage.needs(oldest.id)) {
    std::vector<StoredFrame> frames;
    try {
      Job read = [&] { frames = alive->log().read_frames(oldest.id, offset, oldest.bytes, step_bytes); };
      co_await run_on(*alive->platform().readers, std::move(read));
    } catch (const StoreError& error) {
      log_error(fmt::format("Shard {} cannot reclaim disk space: {}", alive->shard(), error.what()));
    }
    if (frames.empty()) {
      co_await alive->pause(pause_after_failure);
      continue;
    }
    offset = frames.back().offset + static_cast<std::uint32_t>(frames.back().bytes.size());
    alive->run([&] {
      for (const StoredFrame& frame : frames) rescue(oldest.id, frame);
    });
    Pending<bool> durable;
    alive->commit().when_durable(durable.resolver());
    co_await durable;
  }
  alive->run([&] {
    alive->commit().drop_oldest_segment();
    copying_ = false;
  });
}

void Cleaner::rescue(SegmentId segment, const StoredFrame& frame) {
  google::protobuf::Arena arena;
  tenure_.engine().rescue(parse_facts(frame.facts(), arena), segment, [&](const pb::Stored& fact) {
    const std::string_view stored =
        std::string_view(frame.bytes).substr(fact.body_offset() - frame.offset, fact.body_bytes());
    return open_body(stored, fact.sequence()).value_or(std::string_view{});  // Damage stays damage: an empty body.
  });
}

}  // namespace sluice
