#include "backup/image.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/check.h"
#include "base/text.h"
#include "catalog/catalog_log.h"

namespace sluice {
namespace {

constexpr std::string_view reading_stage = "Reading the logs";

// A queue to replace one that the catalog lost. Its settings are generous, so that nothing expires or is refused early.
pb::QueueDefinition stand_in(QueueId id, PartitionId lost, ShardId shard, Instant now) {
  pb::QueueDefinition definition;
  definition.set_id(id);
  definition.set_name(fmt::format("salvaged-{}-{}", queue_of(lost), index_of(lost)));
  definition.add_shards(shard);
  definition.set_created_at(to_millis(now));
  definition.set_modified_at(to_millis(now));
  definition.set_revision(1);
  definition.mutable_settings()->set_visibility_seconds(30);
  definition.mutable_settings()->set_retention_seconds(Seconds{std::chrono::days{14}}.count());
  definition.mutable_settings()->set_message_bytes_max(1 << 20);
  return definition;
}

// The highest queue id that a shard's facts have named.
QueueId last_queue_in(const State& state) {
  QueueId last = state.partitions.empty() ? 0 : queue_of(state.partitions.rbegin()->first);
  for (const auto& [target, stream] : state.moves.outbound()) {
    for (const auto& [number, leaving] : stream.unsettled) {
      last = std::max({last, queue_of(leaving.partition), queue_of(leaving.move.target_partition())});
    }
  }
  return last;
}

}  // namespace

// A directory's logs are read one after another, so a second, short pass brings them close in time. The catalog commits
// before the shards act on it, and so is read after them.
Image::Image(std::unique_ptr<StoreScanner> store, const Progress& progress) : store_(std::move(store)) {
  open_new_shards();
  std::vector<std::string> disagreements;
  for (bool again = true; again; again = open_new_shards()) {
    catch_up(progress);
    catch_up(progress);
    disagreements = align_moves();
  }
  for (auto& [id, shard] : shards_) {
    damage_.insert(damage_.end(), shard.log().damage().begin(), shard.log().damage().end());
  }
  damage_.insert(damage_.end(), disagreements.begin(), disagreements.end());
  catalog_whole_ = read_catalog();
  for (const StoreScanner::Loss& loss : store_->find_lost_ends()) {
    damage_.push_back(loss.line);
    if (loss.log == "catalog") catalog_whole_ = false;
  }
  adopt_orphans();
  format_level_ = store_->format_level();
  progress(reading_stage, bytes_read_, bytes_read_);
}

PartitionId Image::home_of(PartitionId partition) const {
  if (const auto adopted = adopted_.find(partition); adopted != adopted_.end()) return adopted->second;
  return catalog_.find(queue_of(partition)) ? partition : 0;
}

bool Image::open_new_shards() {
  constexpr std::string_view prefix = "shard-";
  const std::size_t before = shards_.size();
  for (const std::string& name : store_->names()) {
    const auto id = name.starts_with(prefix) ? parse_number<ShardId>(name.substr(prefix.size())) : std::nullopt;
    if (id && *id < shards_max && !shards_.contains(*id)) shards_.try_emplace(*id, store_->scan(name));
  }
  return shards_.size() > before;
}

void Image::catch_up(const Progress& progress) {
  std::uint64_t total = bytes_read_;
  for (auto& [id, shard] : shards_) {
    shard.log().refresh();
    total += shard.log().bytes();
  }
  for (auto& [id, shard] : shards_) {
    while (const std::uint32_t bytes = shard.step()) {
      bytes_read_ += bytes;
      progress(reading_stage, bytes_read_, std::max(total, bytes_read_ + 1));
    }
  }
}

// A move is started on its source, answered on its target and then settled on its source, each step durable before the
// next. So if one log shows a step and the other lacks the step before, reading the other further makes them agree.
// Returns the disagreements that remain at the ends of the logs.
std::vector<std::string> Image::align_moves() {
  std::vector<std::string> disagreements;
  for (bool advanced = true; std::exchange(advanced, false);) {
    disagreements.clear();
    const auto lags = [&](ShardId shard, ShardId other) {
      if (advance(shard)) {
        advanced = true;
      } else {
        const std::string log = store_->place_of(fmt::format("shard-{}", shard));
        disagreements.push_back(fmt::format("{} lacks moves that shard {} has seen", log, other));
      }
    };
    for (auto& [id, shard] : shards_) {
      for (ShardId peer = 0; peer < shards_max; ++peer) {
        const auto found = shards_.find(peer);
        ShardImage* other = found == shards_.end() ? nullptr : &found->second;
        if (shard.answered_from(peer) > (other ? other->started_to(id) : 0) ||
            shard.forgotten_from(peer) > (other ? other->settled_to(id) : 0) ||
            shard.settled_to(peer) > (other ? other->answered_from(id) : 0)) {
          lags(peer, id);
        }
      }
    }
  }
  return disagreements;
}

bool Image::advance(ShardId shard) {
  const auto found = shards_.find(shard);
  if (found == shards_.end()) return false;
  if (found->second.step() > 0) return true;
  found->second.log().refresh();
  return found->second.step() > 0;
}

// Returns false if the catalog is missing or damaged.
bool Image::read_catalog() {
  const std::vector<std::string> names = store_->names();
  if (std::ranges::find(names, "catalog") == names.end()) return false;
  const std::unique_ptr<LogScanner> log = store_->scan("catalog");
  log->refresh();
  while (const std::optional<LogScanner::Entry> frame = log->next()) {
    pb::CatalogChange change;
    require(change.ParseFromString(frame->facts));
    catalog_.apply(std::move(change));
  }
  refuse_unfinished_restore(catalog_);
  damage_.insert(damage_.end(), log->damage().begin(), log->damage().end());
  return log->damage().empty();
}

// Creates stand-ins for the queues that the catalog has lost: one for each partition, as the partition count is lost.
void Image::adopt_orphans() {
  CatalogEdit edit(catalog_, {});
  edit.provision(0);
  pb::CatalogChange change = edit.change();
  for (const auto& [id, shard] : shards_) {
    change.set_next_queue_id(std::max(change.next_queue_id(), last_queue_in(shard.state()) + 1));
    change.set_shard_count(id + 1);
  }
  if (change.next_queue_id() > catalog_.next_queue_id()) {
    damage_.push_back(fmt::format("{} lacks queues that the shards have used", store_->place_of("catalog")));
  }
  for (const auto& [id, shard] : shards_) {
    for (const auto& [lost, partition] : shard.state().partitions) {
      const bool deleted = catalog_whole_ && queue_of(lost) < catalog_.next_queue_id();
      if (deleted || partition->messages().empty() || catalog_.find(queue_of(lost))) continue;
      const pb::QueueDefinition& queue = *change.add_queues() =
          stand_in(change.next_queue_id(), lost, id, shard.time() - shard.clock_lead());
      change.set_next_queue_id(queue.id() + 1);
      adopted_[lost] = partition_id(queue.id(), 0);
      damage_.push_back(
          fmt::format("The name and settings of queue {} are lost. A salvage puts {} of its messages in {}",
                      queue_of(lost), partition->messages().size(), queue.name()));
    }
  }
  catalog_.apply(change);
}

}  // namespace sluice
