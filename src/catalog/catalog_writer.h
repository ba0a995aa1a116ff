#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "async/async_mutex.h"
#include "base/memory_budget.h"
#include "catalog/catalog_log.h"

namespace sluice {

// The most that the queues, rules and keys may take in a snapshot. The records have as much again.
constexpr std::int64_t catalog_bytes_max = 256 << 20;

// This process's copy of the catalog, and the only way to change it. In a cluster any node may append a change; one
// that loses the race reads the winner's and reruns its edit. Safe from any loop. Tasks throw StoreError.
class CatalogWriter {
 public:
  // Called after each change. Its task completes once this process's shards have applied the change.
  using TellShards = std::function<Task<>(Refreshes refreshes)>;

  // The catalog is charged to `memory`, which outlives the writer.
  CatalogWriter(std::unique_ptr<Log> log, Executor& blocking, MemoryAccount& memory, std::uint64_t seed,
                TellShards tell_shards)
      : log_(catalog_, std::move(log), seed),
        blocking_(blocking),
        charge_(memory),
        tell_shards_(std::move(tell_shards)) {}

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }

  void set_format_level(FormatLevel level) { catalog_.set_format_level(level); }

  // The number of the last frame applied. For frames from other nodes, the local shards have been refreshed too.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  // Whether a change that failed may still have reached the log.
  [[nodiscard]] bool in_doubt() const { return log_.in_doubt(); }

  // Applies the frames that this copy lacks. Call it before the first change.
  Task<> catch_up();

  // Returns the version that holds the change, or the current version if the edit changed nothing. If there is no
  // room for it, this throws Refusal with MEMORY_FULL, or InvalidInput at catalog_bytes_max.
  Task<std::uint64_t> change(CatalogEditor edit);

 private:
  Task<> read_news();
  void require_room(const CatalogEdit& edit);
  void update_charge();

  Catalog catalog_;
  CatalogLog log_;
  Executor& blocking_;
  MemoryCharge charge_;  // Guarded by using_log_.
  TellShards tell_shards_;
  std::atomic<std::uint64_t> version_ = 0;
  AsyncMutex editing_;  // Edits queue here, so that a heartbeat's catch_up waits behind one at most.
  AsyncMutex using_log_;
};

// Logs why a client's change failed, and throws the Refusal that the client gets.
[[noreturn]] void refuse_change(const StoreError& error);

}  // namespace sluice
