#include "engine/scheduler/ready_tree.h"

#include <algorithm>

#include "base/check.h"

namespace sluice {
namespace {

std::uint32_t count_of(const Channel* top) { return top ? top->node.subtree.count : 0; }

void keep_lower(Summary& summary, Line line, Channel* candidate, double rank) {
  if (rank >= summary.first_rank[line]) return;
  summary.first[line] = candidate;
  summary.first_rank[line] = rank;
}

void add_one(Summary& summary, Channel& channel) {
  ++summary.count;
  summary.latest_pick = std::max(summary.latest_pick, channel.picked_at);
  keep_lower(summary, channel.node.line, &channel, channel.node.rank);
}

void add_subtree(Summary& summary, const Channel* top) {
  if (!top) return;
  const Summary& part = top->node.subtree;
  summary.count += part.count;
  summary.latest_pick = std::max(summary.latest_pick, part.latest_pick);
  for (const Line line : {newcomers, regulars}) keep_lower(summary, line, part.first[line], part.first_rank[line]);
}

void summarise(Channel& channel) {
  Summary& all = channel.node.subtree = {};
  add_one(all, channel);
  add_subtree(all, channel.node.left);
  add_subtree(all, channel.node.right);
}

void summarise_upward(Channel* channel) {
  // In a large tree most of these nodes miss the cache. Prefetching them together overlaps the misses.
  for (const Channel* above = channel; above; above = above->node.parent) {
    for (const Channel* child : {above->node.left, above->node.right}) {
      if (child) __builtin_prefetch(&child->node.subtree);
    }
  }
  for (; channel; channel = channel->node.parent) summarise(*channel);
}

bool sorts_before(const Channel& channel, const Selector& selector) {
  return !matches(selector, channel.name) && channel.name <= selector.text();
}

// Adds the matches in a subtree of the topmost match. They are contiguous, on the `inner` side, which faces that match.
void add_flank(ReadyTree::Matches& found, Channel* subtree, const Selector& selector, Channel* TreeNode::* inner,
               Channel* TreeNode::* outer) {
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

void ReadyTree::insert(Channel& channel) {
  require(!channel.scheduled());
  Channel** link = &root_;
  while (*link) {
    channel.node.parent = *link;
    link = channel.name < (*link)->name ? &(*link)->node.left : &(*link)->node.right;
  }
  *link = &channel;
  while (channel.node.parent && channel.node.parent->node.priority < channel.node.priority) rotate_up(channel);
  summarise(channel);
  for (Channel* above = channel.node.parent; above; above = above->node.parent) add_one(above->node.subtree, channel);
}

void ReadyTree::erase(Channel& channel) {
  require(channel.scheduled());
  TreeNode& node = channel.node;
  while (node.left && node.right)
    rotate_up(node.left->node.priority > node.right->node.priority ? *node.left : *node.right);
  Channel* child = node.left ? node.left : node.right;
  link_to(channel) = child;
  if (child) child->node.parent = node.parent;
  summarise_upward(node.parent);
  node = {};
}

void ReadyTree::reranked(Channel& channel) { summarise_upward(&channel); }

ReadyTree::Matches ReadyTree::find(const Selector& selector) const {
  Matches found;
  if (selector.kind() == Selector::ANY) {
    add_subtree(found, root_);
    return found;
  }
  Channel* top = root_;
  while (top && !matches(selector, top->name)) top = sorts_before(*top, selector) ? top->node.right : top->node.left;
  if (!top) return found;
  add_one(found, *top);
  if (selector.kind() == Selector::PREFIX) {
    add_flank(found, top->node.left, selector, &TreeNode::right, &TreeNode::left);
    add_flank(found, top->node.right, selector, &TreeNode::left, &TreeNode::right);
  }
  return found;
}

Channel& ReadyTree::at(const Selector& selector, std::uint32_t index) const {
  if (selector.kind() != Selector::ANY) {
    for (const Channel* channel = root_; channel;) {
      const bool before = sorts_before(*channel, selector);
      if (before) index += count_of(channel->node.left) + 1;
      channel = before ? channel->node.right : channel->node.left;
    }
  }
  require(index < size());
  for (Channel* channel = root_;;) {
    const std::uint32_t on_left = count_of(channel->node.left);
    if (index == on_left) return *channel;
    channel = index < on_left ? channel->node.left : channel->node.right;
    if (index > on_left) index -= on_left + 1;
  }
}

Channel*& ReadyTree::link_to(Channel& channel) {
  Channel* parent = channel.node.parent;
  if (!parent) return root_;
  return parent->node.left == &channel ? parent->node.left : parent->node.right;
}

// The caller must recompute the summaries of `channel` and its ancestors.
void ReadyTree::rotate_up(Channel& channel) {
  Channel& parent = *channel.node.parent;
  Channel*& from_parent = link_to(channel);
  Channel*& inner = parent.node.left == &channel ? channel.node.right : channel.node.left;
  link_to(parent) = &channel;
  channel.node.parent = parent.node.parent;
  from_parent = inner;
  if (inner) inner->node.parent = &parent;
  inner = &parent;
  parent.node.parent = &channel;
  summarise(parent);
}

RankOrder::RankOrder(const ReadyTree& tree, const Selector& selector, Line line) : selector_(selector), line_(line) {
  add_subtree(tree.root_);
  split_until_a_channel_is_first();
}

const Channel& RankOrder::pop() {
  const Channel& first = *front();
  unvisited_.pop();
  split_until_a_channel_is_first();
  return first;
}

void RankOrder::add_subtree(const Channel* top) {
  if (top && top->node.subtree.first[line_]) unvisited_.push({top->node.subtree.first_rank[line_], top, true});
}

void RankOrder::split_until_a_channel_is_first() {
  while (!unvisited_.empty() && unvisited_.top().subtree) {
    const Channel& top = *unvisited_.top().channel;
    unvisited_.pop();
    const bool match = matches(selector_, top.name);
    if (match && top.node.line == line_) unvisited_.push({top.node.rank, &top});
    if (match || !sorts_before(top, selector_)) add_subtree(top.node.left);
    if (match || sorts_before(top, selector_)) add_subtree(top.node.right);
  }
}

}  // namespace sluice
