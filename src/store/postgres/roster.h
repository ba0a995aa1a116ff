#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "store/postgres/database.h"
#include "store/postgres/postgres_log.h"

namespace sluice::postgres {

// A node id is a positive bigint that encodes the newest format level its build reads, since a level 1 schema has no
// column for that. Release 1 uses odd ids. Later releases put twice their level in the lowest byte.
NodeId draw_node_id();
FormatLevel format_level_of(NodeId id);

struct Member {
  NodeId id = 0;
  std::string address;        // For clients.
  std::string peer_address;   // For the other nodes.
  Millis takeover_after{0};   // Its ownership has lapsed once it has been silent for this long.
  std::uint64_t beats = 0;    // Rises with each heartbeat.
  bool wants_shards = false;  // False while it starts or stops.
  std::uint64_t catalog_version = 0;
  std::vector<NodeId> cut_from;  // Live members that it cannot reach.
  Millis silent_for{0};          // By the database's clock, so only for display.
};

// The nodes and who owns each shard, as of about one moment.
struct ClusterView {
  std::vector<Member> members;  // In order of joining.
  std::vector<NodeId> owners;   // By shard. 0 if no member owns it.
  std::uint64_t catalog_version = 0;
  FormatLevel format_level = first_format_level;

  [[nodiscard]] const Member* find(NodeId id) const;
};

// The table through which nodes find each other. Calls block, throw StoreError, and are safe from any thread.
class Roster {
 public:
  explicit Roster(Database& database) : database_(database) {}

  // The shared secret with which nodes authenticate each other.
  std::string secret();

  void join(const Member& self);

  // Records a heartbeat. Returns false if the member has been evicted, which is permanent.
  bool beat(const Member& self);

  // Does nothing if the member has sent a heartbeat since `silent` was read.
  void evict(const Member& silent);
  void leave(NodeId self);

  std::vector<Member> members();

  // `owners` has shards_max entries, since only the catalog knows how many shards there are.
  ClusterView view();

 private:
  Database& database_;
};

}  // namespace sluice::postgres
