#pragma once

#include <functional>
#include <map>
#include <memory>

#include "cluster/dispatcher.h"
#include "cluster/shared_catalog.h"

namespace sluice::cluster {

// Keeps this node in the roster. Each round beats, reads the tables, removes members that have gone silent, and takes
// or gives up shards. Calls are made on the dispatcher's loop, unless they say otherwise.
class Membership {
 public:
  struct Parts {
    postgres::Roster& roster;
    Executor& blocking;
    Lease& lease;
    SharedCatalog& catalog;
    Holdings& holdings;
    Dispatcher& dispatcher;
    std::function<void(std::shared_ptr<const ClusterView>, Instant asked_at)> announce;
  };

  Membership(Parts parts, Member self);

  // Ends once this node has its lease. Throws StoreError.
  Task<> join();

  void want_shards();

  // Hands every shard over, and goes on beating.
  Task<> hand_over();

  // Stops beating, and leaves the roster.
  Task<> leave();

  // Has the next round begin soon. From any thread.
  void hurry();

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
  void place_shards(const ClusterView& view, Instant asked_at);

  Parts parts_;
  Loop& loop_;
  const Timing timing_;
  Member self_;
  std::map<NodeId, Watch> watches_;
  Instant last_view_at_;
  bool failing_ = false;
  bool stopped_ = false;
  bool hurried_ = false;
  int tasks_ = 0;
  Cancellation* resting_ = nullptr;
  Cancellation stop_watching_;
};

// Looks again and again, for the few things that nothing announces.
Task<> wait_until(std::function<bool()> done, Instant deadline = never);

}  // namespace sluice::cluster
