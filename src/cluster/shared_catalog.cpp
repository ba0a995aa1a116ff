#include "cluster/shared_catalog.h"

#include "base/await.h"
#include "base/check.h"
#include "base/crypto.h"
#include "broker/catalog_log.h"
#include "broker/node.h"
#include "broker/refusal.h"

namespace sluice::cluster {
namespace {

FrameHeader header_after(const std::optional<FrameLayout>& last, bool opens, Instant now) {
  FrameHeader header = last ? last->header : FrameHeader{};
  ++header.number;
  header.time = now;
  header.offset = opens ? 0 : last->end();
  if (opens) {
    header.oldest_segment = ++header.segment;
    header.salt = secure_random_number();
  }
  return header;
}

}  // namespace

SharedCatalog::SharedCatalog(std::unique_ptr<postgres::PostgresLog> log, Executor& blocking, const Lease& lease,
                             Follow follow)
    : log_(std::move(log)), blocking_(blocking), lease_(lease), follow_(std::move(follow)) {}

Task<> SharedCatalog::catch_up() {
  const AsyncMutex::Guard alone = co_await using_log_.lock();
  co_await read_news();
}

Task<std::uint64_t> SharedCatalog::change(std::function<void(CatalogEdit&)> edit) {
  const AsyncMutex::Guard in_turn = co_await editing_.lock();
  for (;;) {
    const AsyncMutex::Guard alone = co_await using_log_.lock();
    const Instant now = Loop::current().now();
    if (!lease_.holds(now)) throw Refusal(pb::UNAVAILABLE);
    CatalogEdit steps(catalog_, now);
    edit(steps);
    const bool committed = co_await commit(steps);
    if (committed) co_return version_.load();
    co_await read_news();
  }
}

Task<> SharedCatalog::read_news() {
  std::vector<pb::CatalogChange> changes;
  Job read = [&] { changes = read_changes(*log_); };
  co_await run_on(blocking_, std::move(read));
  co_await apply(std::move(changes));
}

// An edit with no steps has still read the catalog, and its caller will act on what it saw.
Task<bool> SharedCatalog::commit(const CatalogEdit& steps) {
  std::vector<pb::CatalogChange> changes;
  Job write = [&] {
    if (steps.empty()) return log_->confirm();
    const std::optional<FrameLayout>& last = log_->last_frame();
    const bool opens = !last || last->end() >= catalog_segment_bytes(snapshot_bytes_);
    pb::CatalogChange& facts = changes.emplace_back();
    if (opens) facts = catalog_.snapshot(steps.now());
    facts.MergeFrom(steps.change());

    const FrameHeader header = header_after(last, opens, steps.now());
    FrameBuilder builder(log_->alignment());
    builder.begin(header.segment, header.offset);
    log_->append(builder.seal(header, facts.SerializeAsString()));
    try {
      log_->release_before(header.oldest_segment);
    } catch (const StoreError&) {
      return;  // The change stands and must be applied. The next one drops the old segment.
    }
  };
  try {
    co_await run_on(blocking_, std::move(write));
  } catch (const postgres::Fenced&) {
    co_return false;
  }
  co_await apply(std::move(changes));
  co_return true;
}

Task<> SharedCatalog::apply(std::vector<pb::CatalogChange> changes) {
  std::vector<pb::Command> refreshes;
  for (const pb::CatalogChange& change : changes) {
    // A snapshot does not say what it takes away, so everything that was there is looked at again.
    pb::CatalogChange touched = change.snapshot() ? catalog_.snapshot({}) : pb::CatalogChange();
    touched.MergeFrom(change);
    for (pb::Command& refresh : refreshes_for(touched, catalog_)) refreshes.push_back(std::move(refresh));
    if (change.snapshot()) snapshot_bytes_ = change.ByteSizeLong();
    catalog_.apply(change);
  }
  if (!changes.empty()) co_await follow_(std::move(refreshes));
  version_ = log_->last_frame() ? log_->last_frame()->header.number : 0;
}

std::vector<pb::CatalogChange> read_changes(postgres::PostgresLog& log) {
  const postgres::PostgresLog::News news = log.follow();
  std::vector<pb::CatalogChange> changes;
  for (const std::string& facts : news.facts) require(changes.emplace_back().ParseFromString(facts));
  if (!news.from_start || changes.empty()) return changes;
  Catalog replayed;
  for (const pb::CatalogChange& change : changes) replayed.apply(change);
  return {replayed.snapshot(log.last_frame()->header.time)};
}

}  // namespace sluice::cluster
