#pragma once

#include <atomic>

#include "base/time.h"
#include "postgres/roster.h"

namespace sluice::cluster {

using postgres::ClusterView;
using postgres::Member;
using postgres::NodeId;

// Until when no other node can have taken this one's shards, and its catalog has every acknowledged change.
// Times are a loop's, so monotonic. Any thread may read it.
class Lease {
 public:
  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] Instant end() const { return end_; }
  [[nodiscard]] bool holds(Instant now) const { return now < end(); }

  // In this order, so that a later membership's lease never passes for an earlier one's.
  [[nodiscard]] bool holds_for(NodeId node, Instant now) const { return holds(now) && node == node_; }

  void begin(NodeId node) {
    end_ = Instant{};
    node_ = node;
  }
  void extend(Instant end) { end_ = end; }

 private:
  std::atomic<NodeId> node_ = 0;
  std::atomic<Instant> end_{Instant{}};
};

// Every period of the cluster, from the one that the operator sets.
struct Timing {
  Millis takeover_after = Seconds{3};

  [[nodiscard]] Millis heartbeat() const { return takeover_after / 12; }

  // Short of the takeover, by more than any two clocks' rates differ.
  [[nodiscard]] Millis lease() const { return takeover_after * 5 / 6; }

  // How long a request waits for an owner: a takeover, and as long again for the replay.
  [[nodiscard]] Millis patience() const { return 2 * takeover_after; }

  // Between looks at something that a request is waiting for.
  static constexpr Millis retry{20};
};

}  // namespace sluice::cluster
