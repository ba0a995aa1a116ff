#pragma once

#include <memory>

#include "broker/catalog.h"
#include "broker/framer.h"

namespace sluice {

// Keeps a Catalog in a log. Each segment opens with a snapshot, so only the newest is ever needed.
// Calls block, throw StoreError, and come one at a time.
class CatalogLog {
 public:
  CatalogLog(Catalog& catalog, std::unique_ptr<Log> log, std::uint64_t seed);

  // Brings the catalog to what the log holds, in one step. Needed at first, and after a commit has thrown.
  [[nodiscard]] bool needs_recovery() const { return needs_recovery_; }
  void recover(Instant now);

  // Makes the change durable, then applies it.
  void commit(const pb::CatalogChange& change, Instant now);

 private:
  Catalog& catalog_;
  std::unique_ptr<Log> log_;
  Framer framer_;
  bool needs_recovery_ = true;
  std::size_t snapshot_bytes_ = 0;
};

// When a segment is full, given the size of the snapshot that it opens with.
std::size_t catalog_segment_bytes(std::size_t snapshot_bytes);

// A record with this key is in the catalog while a restore or a salvage is under way.
constexpr std::string_view unfinished_restore_key = "restore/unfinished";

// Throws StoreDamaged if it is.
void refuse_unfinished_restore(const Catalog& catalog);

}  // namespace sluice
