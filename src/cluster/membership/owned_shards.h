#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "broker/move_tasks.h"
#include "cluster/membership/leased_shard.h"
#include "cluster/membership/timing.h"
#include "store/shared_store.h"

namespace sluice::cluster {

// The shards that this node runs. Move tasks go with shard 0, so they too run on one node at a time.
// Calls are made on the loop of the move tasks, unless they say otherwise.
class OwnedShards {
 public:
  // `on_change` gets the next owner of a shard that was given up, or 0 for any other change.
  OwnedShards(ShardHost& host, const Platform& platform, SharedStore& store, const Lease& lease, Timing timing,
              MoveTasks& move_tasks, std::function<void(NodeId next_owner)> on_change);

  // Safe from any loop. Returns the command unstarted if the shard is not here.
  void submit(pb::Command command, ReplyHandler handler);
  [[nodiscard]] bool runs(ShardId shard) const;

  // Safe from any loop. Completes once later commands will see the refreshes. It waits only briefly for their commits.
  Task<> refresh(std::vector<pb::Command> refreshes);

  // Each does nothing if it is already under way.
  void take(ShardId shard, Instant view_asked_at);
  void give_up(ShardId shard, NodeId next_owner);
  void give_up_all();

  // When the shard began to serve here, or `never`.
  [[nodiscard]] Instant serving_since(ShardId shard) const;

  // By shard, the last frame that this node knows to be durable, or 0 if the shard is not here.
  [[nodiscard]] std::vector<std::uint64_t> last_frames() const;
  [[nodiscard]] bool empty() const { return ownerships_.empty(); }

 private:
  struct Slot {
    mutable std::mutex mutex;
    std::shared_ptr<LeasedShard> running;
  };

  // Exists from the decision to take a shard until the shard has fully stopped here.
  struct Ownership {
    Cancellation ending;
    const OwnedLog* log = nullptr;
    Instant serving_since = never;
    NodeId next_owner = 0;
  };

  Task<> hold(ShardId shard);
  Task<> serve(ShardId shard, LeasedShard& running, OwnedLog& log);
  void set_slot(ShardId shard, std::shared_ptr<LeasedShard> running);

  ShardHost& host_;
  const Platform& platform_;
  SharedStore& store_;
  const Lease& lease_;
  const Timing timing_;
  MoveTasks& move_tasks_;
  std::function<void(NodeId)> on_change_;
  std::array<Slot, shards_max> slots_;
  std::map<ShardId, Ownership> ownerships_;
  std::array<Instant, shards_max> ended_at_{};
};

}  // namespace sluice::cluster
