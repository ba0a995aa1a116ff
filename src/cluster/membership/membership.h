#pragma once

#include <functional>
#include <map>
#include <memory>

#include "catalog/catalog_writer.h"
#include "cluster/dispatcher.h"

namespace sluice::cluster {

// Keeps this node in the roster. Each round sends a heartbeat, reads the tables, evicts silent members, and takes or
// gives up shards. Calls are made on the dispatcher's loop, unless they say otherwise.
class Membership {
 public:
  struct Parts {
    Roster& roster;
    Executor& blocking;
    Lease& lease;
    CatalogWriter& catalog;
    OwnedShards& owned_shards;
    Dispatcher& dispatcher;
    std::function<void(std::shared_ptr<const ClusterView>, Instant asked_at)> announce;
  };

  Membership(Parts parts, Member self);

  // Completes once this node has its lease. Throws StoreError.
  Task<> join();

  void want_shards();

  // Hands every shard over. Heartbeats continue.
  Task<> hand_over();

  // Stops the heartbeats, and leaves the roster.
  Task<> leave();

  // Starts the next round early. Safe from any thread.
  void request_round();

 private:
  // What this node has seen of another.
  struct Watch {
    std::uint64_t beats = 0;
    Millis silent{0};
    Instant unreachable_since = never;
    bool cut = false;
  };

  Task<> beat_until_stopped();
  Task<> watch_lease();
  Task<> round();
  std::vector<Member> watch_others(const ClusterView& view);
  void watch_link(const Member& member, Watch& watch, bool beaten);
  void note_format_level(FormatLevel level);
  void place_shards(const ClusterView& view, Instant asked_at);

  Parts parts_;
  Loop& loop_;
  const Timing timing_;
  Member self_;
  std::map<NodeId, Watch> watches_;
  Instant last_view_at_;
  bool failing_ = false;
  bool stopped_ = false;
  bool round_requested_ = false;
  int tasks_ = 0;
  Cancellation* resting_ = nullptr;
  Cancellation stop_watching_;
};

// Polls `done` until it is true or the deadline passes. For the few conditions that have no notification.
Task<> wait_until(std::function<bool()> done, Instant deadline = never);

}  // namespace sluice::cluster
