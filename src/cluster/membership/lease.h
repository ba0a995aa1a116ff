#pragma once

#include <atomic>

#include "base/time.h"
#include "store/roster.h"

namespace sluice::cluster {

// This node's right to serve. Until end(), no other node can take its shards, and its catalog has every acknowledged
// change. Times come from a loop's monotonic clock. Any thread may read it.
class Lease {
 public:
  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] Instant end() const { return end_; }
  [[nodiscard]] bool holds(Instant now) const { return now < end(); }

  // Reads end_ before node_, so that the lease taken after a rejoin is never credited to the old node id.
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

// The cluster's intervals and timeouts, all derived from the one that the operator sets.
struct Timing {
  Millis takeover_after = Seconds{3};

  [[nodiscard]] Millis heartbeat() const { return takeover_after / 12; }

  // Shorter than takeover_after, by more than two clocks can drift apart in that time.
  [[nodiscard]] Millis lease() const { return takeover_after * 5 / 6; }

  // How long a request waits for an owner: a takeover, and as long again for the replay.
  [[nodiscard]] Millis owner_wait() const { return 2 * takeover_after; }

  // The polling interval while a request waits for something.
  static constexpr Millis retry{20};
};

}  // namespace sluice::cluster
