#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "broker/move_tasks.h"
#include "broker/shard.h"
#include "cluster/lease.h"
#include "postgres/postgres_store.h"

namespace sluice::cluster {

// The shards that this node runs. Move tasks go with shard 0, so they too run on one node at a time.
// Calls are made on the loop of the move tasks, unless they say otherwise.
class Holdings {
 public:
  // `on_change` is told the owner to be of a shard that was given up, or 0 for any other change.
  Holdings(Backend& backend, const Platform& platform, postgres::PostgresStore& store, const Lease& lease,
           MoveTasks& move_tasks, std::function<void(NodeId heir)> on_change);

  // From any loop. A shard that is not here hands the command back unstarted, as it does without the lease.
  void submit(pb::Command command, ReplyHandler handler);
  [[nodiscard]] bool runs(ShardId shard) const;

  // Each does nothing if it is already under way.
  void take(ShardId shard, Instant view_asked_at);
  void give_up(ShardId shard, NodeId heir);
  void give_up_all();

  // When the shard's takeover was done, or never.
  [[nodiscard]] Instant serving_since(ShardId shard) const;
  [[nodiscard]] bool empty() const { return spells_.empty(); }

 private:
  struct Running;

  struct Door {
    mutable std::mutex mutex;
    std::shared_ptr<Running> running;
  };

  // From the decision to take a shard until nothing of it is left here.
  struct Spell {
    Cancellation ending;
    Instant serving_since = never;
    NodeId heir = 0;
  };

  Task<> hold(ShardId shard);
  Task<> serve(ShardId shard, Running& running, postgres::PostgresLog& log);
  void set_door(ShardId shard, std::shared_ptr<Running> running);

  Backend& backend_;
  const Platform& platform_;
  postgres::PostgresStore& store_;
  const Lease& lease_;
  MoveTasks& move_tasks_;
  std::function<void(NodeId)> on_change_;
  std::array<Door, shards_max> doors_;
  std::map<ShardId, Spell> spells_;
  std::array<Instant, shards_max> ended_at_{};
};

}  // namespace sluice::cluster
