#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/async_mutex.h"
#include "base/cancellation.h"
#include "broker/backend.h"
#include "broker/catalog_log.h"
#include "broker/keyring.h"
#include "broker/platform.h"
#include "broker/shard.h"

namespace sluice {

// A whole installation in one process: the catalog and every shard.
class Node final : public Backend {
 public:
  explicit Node(Platform platform);

  // Recovers everything, with at least this many shards. Throws StoreError. Either way, stop before destroying.
  Task<> start(std::uint32_t shard_count);
  Task<> stop();

  [[nodiscard]] const Catalog& catalog() const override { return catalog_; }
  Task<> change_catalog(std::function<void(CatalogEdit&)> edit) override;
  Keyring& keyring() override { return keyring_; }
  void submit(pb::Command command, ReplyHandler handler) override;
  std::uint64_t draw() override;

 private:
  Task<> commit(const pb::CatalogChange& change);
  Task<> recover_catalog();
  Task<> settle_catalog();

  Platform platform_;
  std::atomic<std::uint64_t> draws_;
  Catalog catalog_;
  CatalogLog catalog_log_;
  Keyring keyring_{*this};
  AsyncMutex editing_;
  std::vector<pb::Command> refreshes_in_doubt_;  // Of a change whose commit failed, and which recovery may yet find.
  std::vector<std::unique_ptr<Shard>> shards_;

  // These belong to the first loop.
  bool settling_ = false;
  Cancellation stopping_;
  Job on_settled_;
};

// What the shards must be told once `change` is committed. `before` is the catalog without it.
std::vector<pb::Command> refreshes_for(const pb::CatalogChange& change, const Catalog& before);

}  // namespace sluice
