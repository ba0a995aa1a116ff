#pragma once

#include <map>
#include <string>
#include <vector>

#include "backup/parts.h"
#include "backup/shard_image.h"
#include "broker/catalog.h"

namespace sluice {

// What a whole data directory held at a moment when its logs agreed. Taking it changes no file, and goes on past
// damage. For as long as it lives, a server that uses the directory keeps its old segments.
class Image {
 public:
  // Throws StoreError.
  Image(FileSystem& file_system, std::string directory, const Progress& progress);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  std::map<ShardId, ShardImage>& shards() { return shards_; }

  // Where a partition's messages belong: in itself, in a queue made up for a lost one, or nowhere, which is 0.
  [[nodiscard]] PartitionId home_of(PartitionId partition) const;

  // One line for each flaw in the logs. Bodies are not looked at.
  [[nodiscard]] const std::vector<std::string>& damage() const { return damage_; }

 private:
  bool open_new_shards();
  void catch_up(const Progress& progress);
  std::vector<std::string> align_moves();
  bool advance(ShardId shard);
  bool read_catalog();
  void adopt_orphans(bool catalog_whole);

  FileSystem& file_system_;
  const std::string directory_;
  std::map<ShardId, ShardImage> shards_;
  Catalog catalog_;
  std::map<PartitionId, PartitionId> adopted_;
  std::vector<std::string> damage_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace sluice
