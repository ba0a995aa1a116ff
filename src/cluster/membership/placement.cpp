#include "cluster/membership/placement.h"

#include <algorithm>

namespace sluice::cluster {
namespace {

bool are_cut(const Member& one, const Member& other) {
  return std::ranges::count(one.cut_from, other.id) + std::ranges::count(other.cut_from, one.id) > 0;
}

}  // namespace

std::vector<NodeId> eligible_members(const ClusterView& view) {
  std::vector<const Member*> left;
  for (const Member& member : view.members) {
    if (member.wants_shards) left.push_back(&member);
  }
  const auto cuts = [&](const Member* member) {
    return std::ranges::count_if(left, [&](const Member* other) { return are_cut(*member, *other); });
  };
  while (!left.empty()) {
    const auto worst = std::ranges::max_element(left.rbegin(), left.rend(), {}, cuts);
    if (cuts(*worst) == 0) break;
    left.erase(std::prev(worst.base()));
  }
  std::vector<NodeId> ids(left.size());
  std::ranges::transform(left, ids.begin(), &Member::id);
  return ids;
}

std::vector<NodeId> plan_owners(const ClusterView& view) {
  const std::vector<NodeId> nodes = eligible_members(view);
  if (nodes.empty()) return std::vector<NodeId>(view.owners.size());
  std::vector<NodeId> plan = view.owners;
  const auto load = [&](NodeId node) { return std::ranges::count(plan, node); };
  const auto in_turn = [&](std::size_t shard) { return nodes[shard % nodes.size()]; };

  for (std::size_t shard = 0; shard < plan.size(); ++shard) {
    if (std::ranges::count(nodes, plan[shard]) > 0) continue;
    const NodeId lightest = std::ranges::min(nodes, {}, load);
    plan[shard] = load(in_turn(shard)) == load(lightest) ? in_turn(shard) : lightest;
  }
  for (;;) {
    const NodeId lightest = std::ranges::min(nodes, {}, load);
    const NodeId heaviest = std::ranges::max(nodes, {}, load);
    if (load(heaviest) - load(lightest) <= 1) return plan;
    std::size_t moved = plan.size();
    for (std::size_t shard = 0; shard < plan.size(); ++shard) {
      if (plan[shard] == heaviest && (moved == plan.size() || in_turn(shard) == lightest)) moved = shard;
    }
    plan[moved] = lightest;
  }
}

}  // namespace sluice::cluster
