#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "postgres/database.h"
#include "postgres/postgres_log.h"

namespace sluice::postgres {

struct Member {
  NodeId id = 0;
  std::string address;        // For clients.
  std::string peer_address;   // For the other nodes.
  Millis takeover_after{0};   // Its ownership has lapsed once it has been silent for this long.
  std::uint64_t beats = 0;    // Rises with each heartbeat.
  bool wants_shards = false;  // Not while it starts or stops.
  std::uint64_t catalog_version = 0;
  std::vector<NodeId> cut_from;  // Live members that it cannot reach.
  Millis silent_for{0};          // By the database's clock, so only for people to read.
};

// The nodes and who owns each shard, as of about one moment.
struct ClusterView {
  std::vector<Member> members;  // In order of joining.
  std::vector<NodeId> owners;   // By shard. 0 where no member does.
  std::uint64_t catalog_version = 0;

  [[nodiscard]] const Member* find(NodeId id) const;
};

// The table through which nodes find each other. Calls block, throw StoreError, and are safe from any thread.
class Roster {
 public:
  explicit Roster(Database& database) : database_(database) {}

  // What nodes prove to each other that they know.
  std::string secret();

  void join(const Member& self);

  // False once the member has been removed, which is for good.
  bool beat(const Member& self);

  // Does nothing if the member has beaten again since it was read.
  void evict(const Member& silent);
  void leave(NodeId self);

  std::vector<Member> members();

  // It has shards_max owners, since only the catalog knows how many shards there are.
  ClusterView view();

 private:
  Database& database_;
};

}  // namespace sluice::postgres
