// What each fault does to a cluster of three, by the simulated clock.

#include <gmock/gmock.h>

#include "cluster/three_nodes.h"

namespace sluice {
namespace {

class Failover : public ThreeNodes {
 protected:
  // How long it takes until a count through `node` has reached every shard.
  Millis time_to_serve(Node& node) {
    const Instant began = cluster.loops.now();
    count(node);
    return cluster.loops.now() - began;
  }

  void close_port(const Node& node) {
    cluster.network.refusing.insert(node.name);
    cluster.network.reset(node.name, false);
  }

  // It changes with each takeover, even by the same node.
  std::uint64_t takeovers() const { return cluster.database.tokens_made; }
};

TEST_F(Failover, AKilledNodeIsReplacedWithinASecondAndThenASecondOne) {
  start();
  for (const char* channel : {"a", "b", "c", "d", "e", "f"}) send(node(0), channel);
  for (const int victim : {0, 1}) {
    node(victim).kill();
    EXPECT_LT(time_to_serve(node(2)), 700ms);
    EXPECT_EQ(count(node(2)), 6);
    settle();
  }
}

TEST_F(Failover, UntilTheClusterIsUpgradedItTakesTheFullTime) {
  cluster.database.level = first_format_level;
  start();
  node(0).kill();
  EXPECT_GT(time_to_serve(node(2)), 3s);
}

TEST_F(Failover, APausedNodeWhoseLinksStandHasTheFullTime) {
  start();
  const std::uint64_t before = takeovers();
  node(0).pause(true);
  cluster.loops.wait(2s);
  node(0).pause(false);
  cluster.loops.wait(5s);
  EXPECT_EQ(takeovers(), before);
}

TEST_F(Failover, AStallOfTheDatabaseHoldsRepliesAndMovesNoShard) {
  start();
  const std::uint64_t before = takeovers();
  cluster.stalled = true;
  cluster.loops.wait(300ms);
  std::array<Call<std::vector<Sent>>, 3> sends;
  for (int at = 0; at < 3; ++at)
    begin(node(at), sends.at(at), node(at).broker.send(queue, one_message("a", "text"), {}));
  cluster.loops.wait(1200ms);
  EXPECT_TRUE(node(0).backend.ready());
  cluster.heal();
  cluster.loops.wait(5s);
  for (const auto& sent : sends) EXPECT_EQ(sent.result.value().at(0).outcome, pb::OK);
  EXPECT_EQ(takeovers(), before);
}

TEST_F(Failover, ANodeThatWakesAfterAQuickTakeoverAnswersNothingStale) {
  start();
  Call<pb::Counts> counted;
  node(0).pause(true);
  close_port(node(0));
  cluster.loops.wait(1s);
  ASSERT_EQ(cluster.database.evictions, 1);
  for (int channel = 0; channel < 20; ++channel) send(node(1), std::to_string(channel));
  begin(node(0), counted, node(0).broker.count(queue, {}));
  cluster.heal();
  cluster.loops.wait(3s);
  EXPECT_EQ(counted.result.value().ready(), 20);
}

TEST_F(Failover, ANodeThatIsAliveBehindAClosedPortIsNotEvicted) {
  start();
  close_port(node(0));
  cluster.loops.wait(10s);
  EXPECT_EQ(cluster.database.evictions, 0);
  EXPECT_FALSE(node(0).backend.ready());
  EXPECT_LT(time_to_serve(node(1)), 100ms);
}

TEST_F(Failover, NeitherASlowCatalogNorAStalledShardCostsANodeItsShards) {
  start();
  const std::uint64_t before = takeovers();
  for (const char* slow : {"catalog", "shard-0"}) {
    cluster.slow_tables = {{slow, 4s}};
    set_visibility(node(1), 7);
    set_visibility(node(2), 8);
    cluster.loops.wait(10s);
  }
  EXPECT_EQ(takeovers(), before);
}

TEST_F(Failover, AStalledShardHoldsUpNeitherTheCatalogNorItsNodesOtherAnswers) {
  start();
  for (ShardId shard = 0; shard < SimulatedCluster::shard_count; ++shard)
    cluster.slow_tables[fmt::format("shard-{}", shard)] = 10s;
  Call<std::vector<Sent>> stuck;
  begin(node(0), stuck, node(0).broker.send(queue, one_message("a", "text"), {}));
  cluster.loops.wait(50ms);
  const Instant began = cluster.loops.now();
  set_visibility(node(1), 7);
  EXPECT_LT(cluster.loops.now() - began, 400ms);
  const auto any_lapses = [&] {
    return std::ranges::any_of(cluster.nodes, [](const Node& each) { return !each.backend.current(); });
  };
  EXPECT_FALSE(cluster.wait_until(any_lapses, 5s));
  EXPECT_FALSE(stuck.ended());
  cluster.heal();
  cluster.loops.wait(10s);
}

TEST_F(Failover, ANodeThatCannotReadTheCatalogLetsTheOthersHaveItsShards) {
  start();
  cluster.unreadable_tables.emplace(node(0).name, "catalog");
  set_visibility(node(1), 7);
  EXPECT_FALSE(node(0).backend.current()) << "the change was acknowledged";
  cluster.loops.wait(8s);
  EXPECT_LT(time_to_serve(node(1)), 100ms);
  cluster.heal();
  settle();
}

TEST_F(Failover, AnIdleShardWhoseLogGetsShorterIsReportedAndReplayed) {
  start();
  send(node(0), "a");
  auto earlier = cluster.database.logs;
  send(node(0), "a");
  const std::uint64_t reports = shortened_logs_reported();
  cluster.database.logs = std::move(earlier);
  cluster.loops.wait(1s);
  EXPECT_GT(shortened_logs_reported(), reports);
  EXPECT_EQ(count(node(1)), 1);
}

TEST_F(Failover, AFrameLostJustAfterTheLastHeartbeatIsReportedThoughOwnershipHasLapsed) {
  start();
  send(node(0), "a");
  auto earlier = cluster.database.logs;
  send(node(0), "a");
  const std::uint64_t reports = shortened_logs_reported();
  cluster.stalled = true;
  cluster.loops.wait(4s);
  cluster.database.logs = std::move(earlier);
  cluster.heal();
  settle();
  EXPECT_EQ(count(node(1)), 1);
  EXPECT_EQ(shortened_logs_reported(), reports + 1);
}

}  // namespace
}  // namespace sluice
