#include "catalog/catalog_log.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/check.h"
#include "schema/serialize.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// A segment holds this much plus twice its snapshot, so that snapshots have a constant amortized cost per change.
constexpr std::size_t catalog_segment_slack_bytes = 1 << 20;

// Reserved on top of room for two snapshots, so that queues can be deleted while the disk is full.
constexpr std::size_t catalog_reserve_bytes = 256 << 10;

using RefreshByQueue = std::map<QueueId, pb::Refresh>;

// A snapshot does not say what changed, so this compares the settings and rules, which are all that shards read.
void note_differences(RefreshByQueue& touched, const Catalog& before, const Catalog& after) {
  const auto bytes = [](const std::optional<pb::Rule>& rule) { return rule ? serialize(*rule) : ""; };
  for (const QueuePtr& queue : before.all_queues()) {
    const QueueId id = queue->id();
    const QueuePtr later = after.find(id);
    if (!later || serialize(later->settings()) != serialize(queue->settings())) touched[id];
    for (const pb::RuleChange& old : before.rules(id)) {
      if (!after.rule(id, old.selector())) *touched[id].add_rules() = old.selector();
    }
    for (const pb::RuleChange& set : after.rules(id)) {
      if (bytes(before.rule(id, set.selector())) != bytes(set.rule())) *touched[id].add_rules() = set.selector();
    }
  }
}

void note_steps(RefreshByQueue& touched, const pb::CatalogChange& change) {
  for (const pb::QueueDefinition& queue : change.queues()) touched[queue.id()];
  for (const QueueId id : change.deleted_queues()) touched[id];
  for (const pb::RuleChange& rule : change.rules()) *touched[rule.queue()].add_rules() = rule.selector();
}

// A new queue needs no refresh: its partitions read the catalog at their first use.
void add_refreshes(Refreshes& refreshes, const RefreshByQueue& touched, const Catalog& before) {
  for (const auto& [id, refresh] : touched) {
    const QueuePtr queue = before.find(id);
    for (std::uint32_t index = 0; queue && index < queue->partitions(); ++index) {
      *refreshes.emplace_back(command_for(*queue, index)).mutable_refresh() = refresh;
    }
  }
}

}  // namespace

CatalogLog::CatalogLog(Catalog& catalog, std::unique_ptr<Log> log, std::uint64_t seed)
    : catalog_(catalog), log_(std::move(log)), framer_(log_->alignment(), seed) {}

Refreshes CatalogLog::catch_up() {
  in_doubt_ = true;
  // From a snapshot on, changes go to a copy first. A shard that saw a queue missing from the live catalog, even
  // briefly, would drop its messages.
  std::optional<Catalog> rebuilt;
  std::vector<pb::CatalogChange> steps;
  const LogState state = log_->follow([&](SegmentId, std::string_view facts) {
    pb::CatalogChange change;
    require(change.ParseFromArray(facts.data(), static_cast<int>(facts.size())));
    if (change.snapshot()) snapshot_bytes_ = facts.size();
    if (change.snapshot() && !rebuilt) rebuilt.emplace();
    rebuilt ? rebuilt->apply(std::move(change)) : steps.push_back(std::move(change));
  });
  RefreshByQueue touched;
  if (rebuilt) {
    note_differences(touched, catalog_, *rebuilt);
    steps.clear();
    rebuilt->forget_expired(state.time);
  } else {
    for (const pb::CatalogChange& change : steps) note_steps(touched, change);
  }
  Refreshes refreshes;
  add_refreshes(refreshes, touched, catalog_);
  if (rebuilt) catalog_.swap_contents(*rebuilt);
  for (pb::CatalogChange& change : steps) catalog_.apply(std::move(change));
  framer_.resume(state);
  in_doubt_ = false;
  return refreshes;
}

Refreshes CatalogLog::commit(const pb::CatalogChange& change, Instant now) {
  // What cannot be read back, such as text that is not UTF-8, would stop every later start.
  pb::CatalogChange read_back;
  const std::string change_bytes = serialize(change);
  if (!read_back.ParseFromString(change_bytes)) throw StoreError("a change to the catalog cannot be read back");

  in_doubt_ = true;
  std::string facts;
  const bool opens = framer_.begin(framer_.last_segment_bytes() >= catalog_segment_slack_bytes + 2 * snapshot_bytes_);
  if (opens) {
    if (!change.snapshot()) facts = catalog_.snapshot(now);
    snapshot_bytes_ = facts.size();
    while (framer_.segments().size() > 1) framer_.drop_oldest();
  }
  facts += change_bytes;
  if (facts.size() > serialized_bytes_max) throw StoreError("the catalog is too large for a snapshot");
  const Frame frame = framer_.seal(facts, now);
  fill_reserve();
  log_->append(frame);
  in_doubt_ = false;

  RefreshByQueue touched;
  note_steps(touched, change);
  Refreshes refreshes;
  add_refreshes(refreshes, touched, catalog_);
  if (opens) catalog_.forget_expired(now);
  catalog_.apply(std::move(read_back));
  try {
    log_->release_before(frame.header().oldest_segment);
  } catch (const StoreError& error) {
    log_warning(fmt::format("An old segment of the catalog stays until its next change: {}", error.what()));
  }
  return refreshes;
}

void CatalogLog::require_room_to_spare() {
  if (fill_reserve() > catalog_reserve_bytes / 2) throw StoreFull("the disk is full");
}

std::uint64_t CatalogLog::fill_reserve() {
  // The audit trail can make the next snapshot far larger than the last. Rounded, so that the reserve seldom changes.
  constexpr std::uint64_t step = catalog_reserve_bytes / 4;
  const std::uint64_t stored = static_cast<std::uint64_t>(catalog_.size().stored()) / step * step;
  const std::uint64_t wanted = catalog_reserve_bytes + 2 * std::max<std::uint64_t>(snapshot_bytes_, stored);
  if (log_->reserved() < wanted) log_->reserve(wanted);
  return wanted - std::min(wanted, log_->reserved());
}

void CatalogLog::confirm() {
  in_doubt_ = true;
  log_->confirm();
  in_doubt_ = false;
}

void refuse_unfinished_restore(const Catalog& catalog) {
  if (!catalog.record(unfinished_restore_key, {})) return;
  throw StoreDamaged("the data is what an unfinished restore or salvage left: remove it, and run that again");
}

}  // namespace sluice
