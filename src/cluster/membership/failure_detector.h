#pragma once

#include <map>
#include <vector>

#include "cluster/dispatcher.h"

namespace sluice::cluster {

// Judges the other members by their heartbeats and their links, on the dispatcher's loop. No two clocks are compared.
class FailureDetector {
 public:
  struct Verdict {
    std::vector<Member> silent;   // They can no longer answer, so they may be evicted.
    std::vector<NodeId> cut_off;  // They live, but cannot be reached from here.
    bool look_again_soon = false;
  };

  FailureDetector(const Dispatcher& links, Timing timing) : links_(links), timing_(timing) {}

  // Call it with each view, as it arrives.
  Verdict judge(const ClusterView& view, NodeId self);

  // Whether the member has sent a heartbeat since it was first seen.
  [[nodiscard]] bool seen_alive(NodeId member) const;

  // Starts every silence afresh.
  void forget() { watches_.clear(); }

 private:
  struct Watch {
    std::uint64_t beats = 0;
    bool seen_alive = false;
    Millis silent{0};
    Instant unreachable_since = never;
    bool cut = false;
  };

  [[nodiscard]] Millis silence_allowed(const Member& member, FormatLevel level) const;
  void watch_link(const Member& member, Watch& watch, bool beaten);

  const Dispatcher& links_;
  const Timing timing_;
  std::map<NodeId, Watch> watches_;
  Instant last_view_at_;
};

}  // namespace sluice::cluster
