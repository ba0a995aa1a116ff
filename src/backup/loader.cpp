#include "backup/loader.h"

#include <fmt/format.h>

#include "crypto/primitives.h"
#include "schema/serialize.h"
#include "shard/platform.h"

namespace sluice {
namespace {

// The original server may have issued ids after the backup. A restore skips one to two times this many, so that an old
// id or receipt never matches a new message or queue. That leaves room for a thousand restores in a row.
constexpr Sequence sequences_skipped_min = Sequence{1} << 34;
constexpr QueueId queue_ids_skipped_min = 1 << 24;

std::uint64_t draw_skip(std::uint64_t least) { return least + secure_random_number() % least; }

std::unique_ptr<Log> open_shard_log(Store& store, ShardId shard) {
  return store.open_log(fmt::format("shard-{}", shard));
}

[[noreturn]] void refuse_used_store() { throw StoreError("the destination has been used already: give a new one"); }

LogState recover_unused(Log& log) {
  return log.recover([](SegmentId, std::string_view) { refuse_used_store(); });
}

}  // namespace

Loader::Loader(Store& store, FormatLevel level)
    : store_(store), catalog_log_(catalog_, store.open_log("catalog"), secure_random_number()) {
  catalog_log_.catch_up();
  if (!catalog_.records("", {}).empty() || catalog_.shard_count() > 0) refuse_used_store();
  for (ShardId shard = 0; shard < shards_max; ++shard) recover_unused(*open_shard_log(store, shard));
  store.raise_format_level(level);
  CatalogEdit edit(catalog_, {});
  edit.put_record(std::string(unfinished_restore_key), "");
  catalog_log_.commit(edit.change(), {});
}

// The catalog's snapshot comes last, and erases the unfinished-restore record that the constructor wrote.
void Loader::load(const pb::BackupPart& part) {
  if (part.has_shard()) return load_shard(part.shard());
  for (ShardId shard = 0; shard < part.catalog().shard_count(); ++shard) {
    pb::ShardPart nothing;
    nothing.set_shard(shard);
    if (!sequences_skipped_.contains(shard)) load_shard(nothing);
  }
  pb::CatalogChange snapshot = part.catalog();
  snapshot.set_next_queue_id(snapshot.next_queue_id() + draw_skip(queue_ids_skipped_min));
  catalog_log_.commit(snapshot, {});
}

void Loader::load_shard(const pb::ShardPart& part) {
  if (std::exchange(shard_, part.shard()) != part.shard()) {
    sequences_skipped_[part.shard()] = draw_skip(sequences_skipped_min);
    log_ = open_shard_log(store_, part.shard());
    framer_.emplace(log_->alignment(), secure_random_number()).resume(recover_unused(*log_));
  }
  framer_->begin(framer_->last_segment_bytes() >= StorageLimits{}.segment_bytes_max);
  pb::Facts facts;
  pb::Counters& counters = *facts.add_facts()->mutable_counters() = part.counters();
  counters.set_last_sequence(counters.last_sequence() + sequences_skipped_.at(part.shard()));
  facts.MergeFrom(part.facts());

  std::optional<std::uint32_t> last_index;
  BodyPlace place;
  for (pb::Fact& fact : *facts.mutable_facts()) {
    if (!fact.has_stored()) continue;
    pb::Stored& stored = *fact.mutable_stored();
    if (std::exchange(last_index, stored.body_offset()) != stored.body_offset()) {
      place = framer_->builder().add_body(stored.sequence(), part.bodies(static_cast<int>(stored.body_offset())));
    }
    stored.set_body_offset(place.offset);
    stored.set_body_bytes(place.bytes);
  }
  log_->append(framer_->seal(serialize(facts), from_millis(part.time())));
}

}  // namespace sluice
