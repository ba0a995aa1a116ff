#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backup/parts.h"
#include "backup/shard_image.h"
#include "catalog/catalog.h"

namespace sluice {

// A consistent snapshot of a whole store. Taking it changes nothing, and continues past damage. While it exists, the
// servers that use the store keep their old segments.
class Image {
 public:
  // Throws StoreError.
  Image(std::unique_ptr<StoreScanner> store, const Progress& progress);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] FormatLevel format_level() const { return format_level_; }
  std::map<ShardId, ShardImage>& shards() { return shards_; }

  // Where a partition's messages go: the same partition, a stand-in if the catalog lost its queue, or 0 if deleted.
  [[nodiscard]] PartitionId home_of(PartitionId partition) const;

  // One line for each flaw in the logs. Bodies are not looked at.
  [[nodiscard]] const std::vector<std::string>& damage() const { return damage_; }
  [[nodiscard]] bool catalog_whole() const { return catalog_whole_; }

 private:
  bool open_new_shards();
  void catch_up(const Progress& progress);
  std::vector<std::string> align_moves();
  bool advance(ShardId shard);
  bool read_catalog();
  void adopt_orphans();

  const std::unique_ptr<StoreScanner> store_;
  std::map<ShardId, ShardImage> shards_;
  Catalog catalog_;
  bool catalog_whole_ = false;
  FormatLevel format_level_ = first_format_level;
  std::map<PartitionId, PartitionId> adopted_;
  std::vector<std::string> damage_;
  std::uint64_t bytes_read_ = 0;
};

// export.cpp
struct Exported {
  std::uint64_t queues = 0;
  std::uint64_t messages = 0;
  std::vector<std::string> left_out;  // One line for each message whose body is damaged.
};

// Reads and checks every message's body, and passes all intact data to `sink`. Bodies are not parsed or decrypted.
Exported export_image(Image& image, const PartSink& sink, const Progress& progress);

}  // namespace sluice
