#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "schema/format_level.h"

namespace sluice {

// Identifies a node from one join until it leaves or is evicted. 0 is a non-member, such as a restore.
using NodeId = std::uint64_t;

// A node id is a positive bigint that encodes the newest format level its build reads, since a level 1 schema has no
// column for that. Release 1 uses odd ids. Later releases put twice their level in the lowest byte.
NodeId node_id_from(std::uint64_t random_number);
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
  std::string profile;           // A serialized NodeProfile. Empty until it has described itself.
};

// The nodes and the logs, as of one moment. Only the catalog knows how many shards there are, so the lists by shard
// start with shards_max entries.
struct ClusterView {
  std::vector<Member> members;             // In order of joining.
  std::vector<NodeId> owners;              // By shard. 0 if no member owns it.
  std::vector<std::uint64_t> last_frames;  // By shard.
  std::uint64_t catalog_version = 0;
  FormatLevel format_level = first_format_level;

  [[nodiscard]] const Member* find(NodeId id) const;
};

// The table through which nodes find each other. Calls block, throw StoreError, and are safe from any thread.
class Roster {
 public:
  virtual ~Roster() = default;

  // The shared secret with which nodes authenticate each other.
  virtual std::string secret() = 0;

  virtual void join(const Member& self) = 0;

  // Records the member's profile. It needs format level 2.
  virtual void describe(const Member& self) = 0;

  // Records a heartbeat, and returns a view taken during the call. Returns nothing if the member has been evicted,
  // which is permanent.
  virtual std::optional<ClusterView> beat(const Member& self) = 0;

  // Does nothing if the member has sent a heartbeat since `silent` was read.
  virtual void evict(const Member& silent) = 0;
  virtual void leave(NodeId self) = 0;

  virtual ClusterView view() = 0;
};

}  // namespace sluice
