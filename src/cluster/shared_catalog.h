#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "base/async_mutex.h"
#include "broker/catalog.h"
#include "cluster/lease.h"
#include "postgres/postgres_log.h"
#include "schema/calls.pb.h"

namespace sluice::cluster {

// This node's copy of the catalog. Its log has no owner: any node appends the next frame, and one that loses the race
// reads the winner's and runs its edit again. Safe from any loop. Tasks throw StoreError.
class SharedCatalog {
 public:
  // Has this node's shards follow a change.
  using Follow = std::function<Task<>(std::vector<pb::Command> refreshes)>;

  SharedCatalog(std::unique_ptr<postgres::PostgresLog> log, Executor& blocking, const Lease& lease, Follow follow);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

  // The number of the last frame that the copy and the shards have followed.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  Task<> catch_up();

  // Gives the version that holds the change, or that the edit found nothing to change in. Throws Refusal without the
  // lease.
  Task<std::uint64_t> change(std::function<void(CatalogEdit&)> edit);

 private:
  Task<> read_news();
  Task<bool> commit(const CatalogEdit& steps);  // False if another node's change came first.
  Task<> apply(std::vector<pb::CatalogChange> changes);

  Catalog catalog_;
  std::unique_ptr<postgres::PostgresLog> log_;
  Executor& blocking_;
  const Lease& lease_;
  Follow follow_;
  std::atomic<std::uint64_t> version_ = 0;
  std::size_t snapshot_bytes_ = 0;
  AsyncMutex editing_;  // Edits queue here, so that a heartbeat waits behind one at most.
  AsyncMutex using_log_;
};

// The changes that bring a copy up to date. A log read from its start gives one snapshot: a shard that saw a queue
// missing, even briefly, would drop its messages.
std::vector<pb::CatalogChange> read_changes(postgres::PostgresLog& log);

}  // namespace sluice::cluster
