#pragma once

#include <cstdint>
#include <queue>

#include "engine/index/contender.h"
#include "model/selector.h"

namespace sluice {

// Siblings that have a deliverable message, in a treap ordered by name. A selector matches a contiguous range of
// it, and each subtree stores its size and lowest ranks, so a pick under any selector costs O(log n).
class ReadyTree {
 public:
  using Matches = Summary;

  [[nodiscard]] std::uint32_t size() const { return root_ ? root_->node.subtree.count : 0; }

  // The caller has set the node's ranks and heap key.
  void insert(Contender& contender);
  void erase(Contender& contender);

  // Call after a change to the node's ranks, or to picked_at.
  static void reranked(Contender& contender);

  [[nodiscard]] Matches find(const Selector& selector) const;

  // Returns the match at `index` in name order. `index` must be below find(selector).count.
  [[nodiscard]] Contender& at(const Selector& selector, std::uint32_t index) const;

 private:
  friend class RankOrder;

  Contender*& link_to(Contender& contender);
  void rotate_up(Contender& contender);

  Contender* root_ = nullptr;
};

// Goes through a line's matching contenders from the lowest rank up. The tree must not change meanwhile.
class RankOrder {
 public:
  RankOrder(const ReadyTree& tree, const Selector& selector, Line line);

  // Null once there are no more.
  [[nodiscard]] const Contender* front() const { return unvisited_.empty() ? nullptr : unvisited_.top().contender; }
  const Contender& pop();

 private:
  // One contender, or the subtree under it with the lowest rank in that.
  struct Part {
    double rank = 0;
    const Contender* contender = nullptr;
    bool subtree = false;

    bool operator<(const Part& other) const { return rank > other.rank; }  // The lowest is on top of a heap.
  };

  void add_subtree(const Contender* top);
  void split_until_a_contender_is_first();

  const Selector& selector_;
  Line line_;
  std::priority_queue<Part> unvisited_;
};

}  // namespace sluice
