#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "store/roster.h"

namespace sluice::cluster {

struct NodeStatus {
  std::string address;       // For clients.
  std::string peer_address;  // For the other nodes.
  std::string_view state;    // "serving", "idle" while it starts or stops, "cut off" from other nodes, or "silent".
  Millis silent_for{0};      // Since its last heartbeat.
  std::vector<ShardId> shards;
  FormatLevel format_level = newest_format_level;  // The newest that its build reads.
};

// As one node finds it.
struct DatabaseStatus {
  Millis silent_for{0};   // Since the node sent the last heartbeat that was answered.
  bool answering = true;  // False once the silence has cost the node its shards.
};

struct ClusterStatus {
  std::vector<NodeStatus> nodes;  // In order of joining.
  std::vector<ShardId> unowned;   // With no owner, or a silent one.
  std::uint32_t shard_count = 0;
  FormatLevel format_level = newest_format_level;
  std::optional<DatabaseStatus> database;  // Only from a node.
};

ClusterStatus status_of(const ClusterView& view);

// Asks the database, and changes nothing in it. Blocks, and throws StoreError.
ClusterStatus read_status(const std::string& url);

}  // namespace sluice::cluster
