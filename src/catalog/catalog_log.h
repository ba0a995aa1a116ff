#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "catalog/catalog.h"
#include "store/framer.h"

namespace sluice {

// The commands that tell shards of a change to the settings or rules of their partitions.
using Refreshes = std::vector<pb::Command>;

// Keeps a Catalog in a log, on any store. Each segment opens with a snapshot, so only the newest is ever needed.
// Calls block, throw StoreError, and come one at a time.
class CatalogLog {
 public:
  CatalogLog(Catalog& catalog, std::unique_ptr<Log> log, std::uint64_t seed);

  // Applies whatever the log holds that the catalog lacks.
  Refreshes catch_up();

  // Makes the change durable, then applies it. Throws Fenced if another node has changed the catalog first.
  Refreshes commit(const pb::CatalogChange& change, Instant now);

  // Throws StoreFull once a full disk has taken half of the reserve for changes. The rest is for deleting queues.
  void require_room_to_spare();

  // Throws Fenced if another node has changed the catalog. Appends nothing.
  void confirm();

  // True at first and after any call throws. The next call must then be catch_up. Safe from any thread.
  [[nodiscard]] bool in_doubt() const { return in_doubt_; }

  // The number of the last frame applied.
  [[nodiscard]] std::uint64_t version() const { return framer_.last_frame(); }

 private:
  // Returns how much of it the disk has no room for.
  std::uint64_t fill_reserve();

  Catalog& catalog_;
  std::unique_ptr<Log> log_;
  Framer framer_;
  std::atomic<bool> in_doubt_ = true;
  std::size_t snapshot_bytes_ = 0;
};

// A record with this key is in the catalog while a restore or a salvage is under way.
constexpr std::string_view unfinished_restore_key = "restore/unfinished";

// Throws StoreDamaged if the catalog has that record.
void refuse_unfinished_restore(const Catalog& catalog);

}  // namespace sluice
