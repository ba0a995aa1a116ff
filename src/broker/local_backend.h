#pragma once

#include <memory>
#include <vector>

#include "async/cancellation.h"
#include "base/random.h"
#include "broker/backend.h"
#include "catalog/catalog_writer.h"
#include "shard/platform.h"
#include "shard/shard.h"

namespace sluice {

// A whole installation in one process: the catalog and every shard.
class LocalBackend final : public Backend {
 public:
  explicit LocalBackend(Platform platform);

  // Reads the catalog and changes nothing, so that a start which then fails leaves the format level as it was.
  Task<> open();

  // Opens if need be, raises the format level, and recovers at least this many shards. Both throw StoreError. Either
  // way, stop before destroying.
  Task<> start(std::uint32_t shard_count);
  Task<> stop();

  [[nodiscard]] const Catalog& catalog() const override { return writer_.catalog(); }
  Task<> change_catalog(CatalogEditor edit) override;
  [[nodiscard]] MemoryBudget& memory() const override { return *platform_.memory; }
  Keyring& keyring() override { return keyring_; }
  Notary& notary() override { return notary_; }
  void submit(pb::Command command, ReplyHandler handler) override;
  std::uint64_t draw() override { return draws_.next(); }

 private:
  Task<> settle_catalog();

  Platform platform_;
  SharedDraws draws_;
  CatalogWriter writer_;
  Keyring keyring_{catalog(), std::bind_front(&LocalBackend::change_catalog, this)};
  Notary notary_{catalog(), keyring_, std::bind_front(&LocalBackend::change_catalog, this),
                 platform_.signing_threads()};
  std::vector<std::unique_ptr<Shard>> shards_;

  // Used only on the first loop.
  bool settling_ = false;
  Cancellation stopping_;
  Job on_settled_;
};

}  // namespace sluice
