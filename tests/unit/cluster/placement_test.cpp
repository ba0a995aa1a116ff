#include "cluster/membership/placement.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "base/random.h"

namespace sluice::cluster {
namespace {

using Ids = std::vector<NodeId>;

ClusterView view_of(const Ids& members, const Ids& owners) {
  ClusterView view{.owners = owners};
  for (const NodeId id : members) view.members.push_back({.id = id, .wants_shards = true});
  return view;
}

TEST(Placement, NeighbouringShardsGoToDifferentNodesAsNodesJoin) {
  const Ids two = plan_owners(view_of({1, 2}, Ids(12, 1)));
  EXPECT_EQ(two, (Ids{1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2}));
  const Ids three = plan_owners(view_of({1, 2, 3}, two));
  EXPECT_EQ(std::ranges::adjacent_find(three), three.end());
}

TEST(Placement, OnlyTheShardsOfANodeThatLeavesMove) {
  ClusterView view = view_of({1, 2, 3}, {1, 2, 3, 1, 2, 3});
  view.members[1].wants_shards = false;
  EXPECT_EQ(plan_owners(view), (Ids{1, 3, 3, 1, 1, 3}));
}

TEST(Placement, TheNodeThatIsCutOffIsLeftOutOrElseTheNewest) {
  ClusterView view = view_of({1, 2, 3}, {});
  view.members[1].cut_from = {1};
  EXPECT_EQ(eligible_members(view), (Ids{1, 3}));
  view.members[2].cut_from = {1};
  EXPECT_EQ(eligible_members(view), (Ids{2, 3}));
}

TEST(Placement, StepsInAnyOrderSettleOnAnEvenSpread) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Ids members(1 + random.below(6));
    std::ranges::generate(members, [id = NodeId{0}]() mutable { return ++id; });
    ClusterView view = view_of(members, Ids(1 + random.below(16)));
    for (NodeId& owner : view.owners) owner = random.below(members.size() + 1);

    // A shard is first given up, and then taken by whomever the plan names by then.
    std::size_t steps = 0;
    for (Ids plan; (plan = plan_owners(view)) != view.owners;) {
      std::size_t shard = random.below(plan.size());
      while (plan[shard] == view.owners[shard]) shard = (shard + 1) % plan.size();
      view.owners[shard] = view.owners[shard] == 0 ? plan[shard] : 0;
      ASSERT_LE(++steps, 2 * plan.size());
    }
    const auto load = [&](NodeId node) { return std::ranges::count(view.owners, node); };
    EXPECT_EQ(load(0), 0);
    EXPECT_LE(load(std::ranges::max(members, {}, load)) - load(std::ranges::min(members, {}, load)), 1);
  }
}

}  // namespace
}  // namespace sluice::cluster
