#pragma once

#include <algorithm>
#include <atomic>

#include "base/time.h"
#include "store/roster.h"

namespace sluice::cluster {

// This node's two rights to serve, by a loop's monotonic clock. One thread writes it, and any may read it.
//
// While it may answer, no other node can take its shards, and its catalog has every acknowledged change. That lease is
// short, so that a dead node is soon replaced. When it lapses, replies only wait.
// When the longer lease of ownership lapses too, the node gives up its shards.
class Lease {
 public:
  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] Instant ownership_end() const { return ownership_end_; }
  [[nodiscard]] bool owns(Instant now) const { return now < ownership_end(); }
  [[nodiscard]] bool may_answer(Instant now) const { return now < answers_end_.load(); }

  // These read the end before node_, so that the lease taken after a rejoin is never credited to the old node id.
  [[nodiscard]] bool owns_as(NodeId node, Instant now) const { return owns(now) && node == node_; }
  [[nodiscard]] bool may_answer_as(NodeId node, Instant now) const { return may_answer(now) && node == node_; }

  void begin(NodeId node) {
    answers_end_ = ownership_end_ = Instant{};
    node_ = node;
  }
  void own_until(Instant end) { ownership_end_ = end; }
  void answer_until(Instant end) { answers_end_ = std::max(end, answers_end_.load()); }

 private:
  std::atomic<NodeId> node_ = 0;
  std::atomic<Instant> ownership_end_{Instant{}};
  std::atomic<Instant> answers_end_{Instant{}};
};

}  // namespace sluice::cluster
