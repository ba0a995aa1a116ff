#pragma once

#include <map>
#include <memory>
#include <optional>

#include "backup/parts.h"
#include "catalog/catalog_log.h"

namespace sluice {

// Writes parts into a store that has never been used. No server starts on it until the last part is in.
class Loader {
 public:
  // `level` is the format level of the parts. Every call throws StoreError on failure.
  explicit Loader(Store& store, FormatLevel level = newest_format_level);

  void load(const pb::BackupPart& part);

 private:
  void load_shard(const pb::ShardPart& part);

  Store& store_;
  Catalog catalog_;
  CatalogLog catalog_log_;
  std::map<ShardId, Sequence> sequences_skipped_;
  std::optional<ShardId> shard_;  // The one being written.
  std::unique_ptr<Log> log_;
  std::optional<Framer> framer_;
};

}  // namespace sluice
