#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cluster/membership/catalog_follower.h"
#include "cluster/membership/failure_detector.h"
#include "schema/stored/node_profile.pb.h"

namespace sluice::cluster {

// Keeps this node in the roster. Each round sends a heartbeat, reads the tables, evicts silent members, and takes or
// gives up shards. Calls are made on the dispatcher's loop, unless they say otherwise.
class Membership {
 public:
  struct Parts {
    Roster& roster;
    Executor& blocking;  // For the roster alone.
    Lease& lease;
    CatalogWriter& catalog;
    OwnedShards& owned_shards;
    Dispatcher& dispatcher;
    std::function<std::uint64_t()> draw;
    std::function<void(std::shared_ptr<const ClusterView>, Instant asked_at)> announce;
  };

  Membership(Parts parts, Member self, pb::NodeProfile profile);

  // Completes once this node may answer. Throws StoreError, or std::runtime_error if it disagrees with a live member.
  Task<> join();

  [[nodiscard]] const pb::NodeProfile& profile() const { return profile_; }
  void change_profile(pb::NodeProfile profile);

  void want_shards();

  // Hands every shard over. Heartbeats continue.
  Task<> hand_over();

  // Stops the heartbeats, and leaves the roster.
  Task<> leave();

  // Starts the next round early. Safe from any thread.
  void request_round();

 private:
  Task<> beat_until_stopped();
  Task<> watch_ownership();
  Task<> round();
  Task<> enter_roster();
  void note_eviction();
  void note_format_level(FormatLevel level);
  void note_own_frames();
  void note_shortened_logs(const ClusterView& view, const std::vector<std::uint64_t>& own_frames);
  Task<> seek_admission(const ClusterView& view);
  [[nodiscard]] bool may_be_admitted(const ClusterView& view);
  void place_shards(const ClusterView& view, Instant asked_at);

  Parts parts_;
  Loop& loop_;
  const Timing timing_;
  Member self_;
  pb::NodeProfile profile_;
  FailureDetector detector_{parts_.dispatcher, timing_};
  CatalogFollower follower_;
  std::vector<std::uint64_t> last_frames_ = std::vector<std::uint64_t>(shards_max);  // In the last view.
  std::vector<std::uint64_t> unchecked_frames_ = last_frames_;  // Written here, and not yet compared with a view.
  std::optional<std::string> refusal_;                          // Why this node is not admitted.
  bool admitted_ = false;
  bool wants_shards_ = false;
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
