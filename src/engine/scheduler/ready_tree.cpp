#include "engine/scheduler/ready_tree.h"

#include <algorithm>

#include "base/check.h"

namespace sluice {
namespace {

std::uint32_t count_of(const Contender* top) { return top ? top->node.subtree.count : 0; }

void keep_lower(Summary& summary, Line line, Contender* candidate, double rank) {
  if (rank >= summary.first_rank[line]) return;
  summary.first[line] = candidate;
  summary.first_rank[line] = rank;
}

void add_one(Summary& summary, Contender& contender) {
  ++summary.count;
  summary.latest_pick = std::max(summary.latest_pick, contender.picked_at);
  for (const Line line : {newcomers, regulars}) keep_lower(summary, line, &contender, contender.node.rank[line]);
}

void add_subtree(Summary& summary, const Contender* top) {
  if (!top) return;
  const Summary& part = top->node.subtree;
  summary.count += part.count;
  summary.latest_pick = std::max(summary.latest_pick, part.latest_pick);
  for (const Line line : {newcomers, regulars}) keep_lower(summary, line, part.first[line], part.first_rank[line]);
}

void summarise(Contender& contender) {
  Summary& all = contender.node.subtree = {};
  add_one(all, contender);
  add_subtree(all, contender.node.left);
  add_subtree(all, contender.node.right);
}

void summarise_upward(Contender* contender) {
  // In a large tree most of these nodes miss the cache. Prefetching them together overlaps the misses.
  for (const Contender* above = contender; above; above = above->node.parent) {
    for (const Contender* child : {above->node.left, above->node.right}) {
      if (child) __builtin_prefetch(&child->node.subtree);
    }
  }
  for (; contender; contender = contender->node.parent) summarise(*contender);
}

bool sorts_before(const Contender& contender, const Selector& selector) {
  return !matches(selector, contender.name) && contender.name <= selector.text();
}

// Adds the matches in a subtree of the topmost match. They are contiguous, on the `inner` side, which faces that match.
void add_flank(ReadyTree::Matches& found, Contender* subtree, const Selector& selector, Contender* TreeNode::* inner,
               Contender* TreeNode::* outer) {
  while (subtree) {
    if (matches(selector, subtree->name)) {
      add_one(found, *subtree);
      add_subtree(found, subtree->node.*inner);
      subtree = subtree->node.*outer;
    } else {
      subtree = subtree->node.*inner;
    }
  }
}

}  // namespace

void ReadyTree::insert(Contender& contender) {
  require(!contender.scheduled());
  Contender** link = &root_;
  while (*link) {
    contender.node.parent = *link;
    link = contender.name < (*link)->name ? &(*link)->node.left : &(*link)->node.right;
  }
  *link = &contender;
  while (contender.node.parent && contender.node.parent->node.heap_key < contender.node.heap_key) rotate_up(contender);
  summarise(contender);
  for (Contender* above = contender.node.parent; above; above = above->node.parent)
    add_one(above->node.subtree, contender);
}

void ReadyTree::erase(Contender& contender) {
  require(contender.scheduled());
  TreeNode& node = contender.node;
  while (node.left && node.right)
    rotate_up(node.left->node.heap_key > node.right->node.heap_key ? *node.left : *node.right);
  Contender* child = node.left ? node.left : node.right;
  link_to(contender) = child;
  if (child) child->node.parent = node.parent;
  summarise_upward(node.parent);
  node = {};
}

void ReadyTree::reranked(Contender& contender) { summarise_upward(&contender); }

ReadyTree::Matches ReadyTree::find(const Selector& selector) const {
  Matches found;
  if (selector.kind() == Selector::ANY) {
    add_subtree(found, root_);
    return found;
  }
  Contender* top = root_;
  while (top && !matches(selector, top->name)) top = sorts_before(*top, selector) ? top->node.right : top->node.left;
  if (!top) return found;
  add_one(found, *top);
  if (selector.kind() == Selector::PREFIX) {
    add_flank(found, top->node.left, selector, &TreeNode::right, &TreeNode::left);
    add_flank(found, top->node.right, selector, &TreeNode::left, &TreeNode::right);
  }
  return found;
}

Contender& ReadyTree::at(const Selector& selector, std::uint32_t index) const {
  if (selector.kind() != Selector::ANY) {
    for (const Contender* contender = root_; contender;) {
      const bool before = sorts_before(*contender, selector);
      if (before) index += count_of(contender->node.left) + 1;
      contender = before ? contender->node.right : contender->node.left;
    }
  }
  require(index < size());
  for (Contender* contender = root_;;) {
    const std::uint32_t on_left = count_of(contender->node.left);
    if (index == on_left) return *contender;
    contender = index < on_left ? contender->node.left : contender->node.right;
    if (index > on_left) index -= on_left + 1;
  }
}

Contender*& ReadyTree::link_to(Contender& contender) {
  Contender* parent = contender.node.parent;
  if (!parent) return root_;
  return parent->node.left == &contender ? parent->node.left : parent->node.right;
}

// The caller must recompute the summaries of `contender` and its ancestors.
void ReadyTree::rotate_up(Contender& contender) {
  Contender& parent = *contender.node.parent;
  Contender*& from_parent = link_to(contender);
  Contender*& inner = parent.node.left == &contender ? contender.node.right : contender.node.left;
  link_to(parent) = &contender;
  contender.node.parent = parent.node.parent;
  from_parent = inner;
  if (inner) inner->node.parent = &parent;
  inner = &parent;
  parent.node.parent = &contender;
  summarise(parent);
}

RankOrder::RankOrder(const ReadyTree& tree, const Selector& selector, Line line) : selector_(selector), line_(line) {
  add_subtree(tree.root_);
  split_until_a_contender_is_first();
}

const Contender& RankOrder::pop() {
  const Contender& first = *front();
  unvisited_.pop();
  split_until_a_contender_is_first();
  return first;
}

void RankOrder::add_subtree(const Contender* top) {
  if (top && top->node.subtree.first[line_]) unvisited_.push({top->node.subtree.first_rank[line_], top, true});
}

void RankOrder::split_until_a_contender_is_first() {
  while (!unvisited_.empty() && unvisited_.top().subtree) {
    const Contender& top = *unvisited_.top().contender;
    unvisited_.pop();
    const bool match = matches(selector_, top.name);
    if (match && top.stands_in(line_)) unvisited_.push({top.node.rank[line_], &top});
    if (match || !sorts_before(top, selector_)) add_subtree(top.node.left);
    if (match || sorts_before(top, selector_)) add_subtree(top.node.right);
  }
}

}  // namespace sluice
