#include "broker/catalog_log.h"

#include "base/check.h"

namespace sluice {
namespace {

// A segment holds this much and twice its snapshot, so that snapshots cost each change a constant amount.
constexpr std::size_t catalog_segment_slack_bytes = 1 << 20;

// With room for two snapshots, this lets queues be deleted while the disk is full.
constexpr std::size_t catalog_reserve_bytes = 256 << 10;

}  // namespace

CatalogLog::CatalogLog(Catalog& catalog, std::unique_ptr<Log> log, std::uint64_t seed)
    : catalog_(catalog), log_(std::move(log)), framer_(log_->alignment(), seed) {}

void CatalogLog::recover(Instant now) {
  // Not straight into the live catalog: a shard that saw a queue missing, even briefly, would drop its messages.
  Catalog replayed;
  const LogState recovered = log_->recover([&](SegmentId, std::string_view facts) {
    pb::CatalogChange change;
    require(change.ParseFromArray(facts.data(), static_cast<int>(facts.size())));
    replayed.apply(change);
  });
  catalog_.apply(replayed.snapshot(now));
  framer_.resume(recovered);
  needs_recovery_ = false;
}

void CatalogLog::commit(const pb::CatalogChange& change, Instant now) {
  needs_recovery_ = true;
  pb::CatalogChange facts;
  const bool opens = framer_.begin(framer_.last_segment_bytes() >= catalog_segment_bytes(snapshot_bytes_));
  if (opens) {
    facts = catalog_.snapshot(now);
    snapshot_bytes_ = facts.ByteSizeLong();
    while (framer_.segments().size() > 1) framer_.drop_oldest();
  }
  facts.MergeFrom(change);

  const Frame frame = framer_.seal(facts.SerializeAsString(), now);
  const std::uint64_t reserve = catalog_reserve_bytes + 2 * snapshot_bytes_;
  if (log_->reserved() < reserve) log_->reserve(reserve);
  log_->append(frame);
  if (opens) log_->release_before(frame.header().segment);
  needs_recovery_ = false;
  catalog_.apply(facts);
}

std::size_t catalog_segment_bytes(std::size_t snapshot_bytes) {
  return catalog_segment_slack_bytes + 2 * snapshot_bytes;
}

void refuse_unfinished_restore(const Catalog& catalog) {
  if (!catalog.record(unfinished_restore_key, {})) return;
  throw StoreDamaged("the data is what an unfinished restore or salvage left: remove it, and run that again");
}

}  // namespace sluice
