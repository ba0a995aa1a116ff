#pragma once

#include <cstdint>
#include <queue>

#include "engine/index/channel.h"
#include "model/selector.h"

namespace sluice {

// The channels that have a deliverable message, in a treap ordered by name. A selector matches a contiguous range of
// it, and each subtree stores its size and lowest ranks, so a pick under any selector costs O(log n).
class ReadyTree {
 public:
  using Matches = Summary;

  [[nodiscard]] std::uint32_t size() const { return root_ ? root_->node.subtree.count : 0; }

  // The caller has set the node's line, rank and a random priority.
  void insert(Channel& channel);
  void erase(Channel& channel);

  // Call after a change to the node's line or rank, or to picked_at.
  static void reranked(Channel& channel);

  [[nodiscard]] Matches find(const Selector& selector) const;

  // Returns the match at `index` in name order. `index` must be below find(selector).count.
  [[nodiscard]] Channel& at(const Selector& selector, std::uint32_t index) const;

 private:
  friend class RankOrder;

  Channel*& link_to(Channel& channel);
  void rotate_up(Channel& channel);

  Channel* root_ = nullptr;
};

// Goes through a line's matching channels from the lowest rank up. The tree must not change meanwhile.
class RankOrder {
 public:
  RankOrder(const ReadyTree& tree, const Selector& selector, Line line);

  // Null once there are no more.
  [[nodiscard]] const Channel* front() const { return unvisited_.empty() ? nullptr : unvisited_.top().channel; }
  const Channel& pop();

 private:
  // One channel, or the subtree under it with the lowest rank in that.
  struct Part {
    double rank = 0;
    const Channel* channel = nullptr;
    bool subtree = false;

    bool operator<(const Part& other) const { return rank > other.rank; }  // The lowest is on top of a heap.
  };

  void add_subtree(const Channel* top);
  void split_until_a_channel_is_first();

  const Selector& selector_;
  Line line_;
  std::priority_queue<Part> unvisited_;
};

}  // namespace sluice
