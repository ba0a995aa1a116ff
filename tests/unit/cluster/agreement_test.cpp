// Which nodes may join a cluster, and which master keys it uses meanwhile.

#include <gmock/gmock.h>

#include "cluster/three_nodes.h"

namespace sluice {
namespace {

using testing::HasSubstr;

class Agreement : public ThreeNodes {
 protected:
  // Why it was refused, or nothing.
  std::string try_to_join(const NodeSettings& settings) {
    const Node& added = cluster.add_node(settings);
    require(cluster.wait_until([&] { return added.state != Node::State::starting; }, 30s));
    settle();
    return added.failure;
  }

  Node& oldest() { return *cluster.nodes_up_to(Node::State::serving).front(); }
  Node& newest() { return *cluster.nodes_up_to(Node::State::serving).back(); }

  // At each step, what the newest node stores must be readable through every other.
  void restart_each_with(const std::string& keys) {
    for (int step = 0; step < 3; ++step) {
      oldest().stop();
      settle();
      ASSERT_EQ(try_to_join({.master_keys = keys}), "");
      use_new_queue(newest(), fmt::format("{}-{}", keys, step));
      for (Node* reader : cluster.nodes_up_to(Node::State::serving)) {
        send(newest(), "a", "the secret");
        EXPECT_EQ(receive(*reader), "the secret");
      }
    }
  }

  void use_new_queue(Node& through, const std::string& name) {
    pb::QueueDefinition definition = queue->definition();
    definition.set_name(name);
    edit(through, [&](CatalogEdit& steps) { steps.create_queue(definition); });
    queue = through.broker.catalog().find(name);
  }

  std::string receive(Node& through) {
    Cancellation unused;
    return finish(through, through.broker.receive(queue, {.wait = 1s}, unused)).at(0).body.text();
  }

  bool is_stored_in_the_clear(std::string_view text) {
    return std::ranges::any_of(cluster.database.logs, [&](const auto& log) {
      return std::ranges::any_of(log.second.frames,
                                 [&](const Frame& frame) { return frame.bytes().find(text) != std::string::npos; });
    });
  }
};

TEST_F(Agreement, ANodeThatDiffersIsRefusedWithTheReason) {
  start({.master_keys = "a"});
  EXPECT_THAT(try_to_join({.account = "other", .master_keys = "a"}), HasSubstr("--account is other"));
  EXPECT_THAT(try_to_join({.region = "other", .master_keys = "a"}), HasSubstr("--region is other"));
  EXPECT_THAT(try_to_join({.master_keys = "b"}), HasSubstr("has no key that node"));
  EXPECT_THAT(try_to_join({}), HasSubstr("needs --master-key-file"));
  EXPECT_EQ(try_to_join({.master_keys = "a"}), "");
}

TEST_F(Agreement, OfNodesThatStartTogetherOnlyThoseLikeTheFirstJoin) {
  for (const char* account : {"one", "two", "three"}) cluster.add_node({.account = account});
  cluster.loops.wait(5s);
  EXPECT_EQ(cluster.nodes_up_to(Node::State::serving).size(), 1);
}

TEST_F(Agreement, DeadNodesHaveNoSay) {
  start();
  for (Node& each : cluster.nodes) each.kill();
  EXPECT_EQ(try_to_join({.account = "other"}), "");
}

TEST_F(Agreement, ARollingRestartTurnsEncryptionOnOnceEveryNodeHasTheKey) {
  start();
  restart_each_with("a");
  send(oldest(), "a", "after the last restart");
  EXPECT_TRUE(is_stored_in_the_clear("the secret"));
  EXPECT_FALSE(is_stored_in_the_clear("after the last restart"));
}

TEST_F(Agreement, TwoRollingRestartsReplaceTheMasterKey) {
  start({.master_keys = "a"});
  const QueuePtr first = queue;
  send(node(0), "a", "under the old key");
  restart_each_with("ba");
  restart_each_with("b");
  queue = first;
  EXPECT_EQ(receive(newest()), "under the old key");
  EXPECT_FALSE(is_stored_in_the_clear("the secret"));
}

TEST_F(Agreement, WhenANodeWithOnlyTheOldKeyComesBackTheOthersGoBackToIt) {
  start({.master_keys = "a"});
  send(node(1), "a");
  node(0).pause(true);
  for (const int index : {1, 2})
    cluster.loops.finish(node(index).control, node(index).backend.adopt_master_keys(lettered_keys("ba")));
  cluster.loops.wait(5s);
  node(0).pause(false);
  pb::Peek all;
  all.set_limit(10);
  for (int peeks = 0; peeks < 100; ++peeks) {
    try {
      EXPECT_EQ(finish(node(0), node(0).broker.peek(queue, queue->partition_of("a"), all)).messages.size(), 1);
    } catch (const Refusal&) {
      cluster.loops.wait(10ms);
    }
  }
  EXPECT_EQ(receive(node(0)), "text");
}

TEST_F(Agreement, AMoveToTheNewKeyThatFailedIsTakenBackToo) {
  start({.master_keys = "a"});
  send(node(1), "a");
  for (const int index : {1, 2}) {
    cluster.loops.finish(node(index).control, node(index).backend.adopt_master_keys(lettered_keys("ba")));
    cluster.loops.wait(1s);
  }
  for (const int index : {1, 2}) cluster.unreadable_tables.emplace(node(index).name, "catalog");
  node(0).pause(true);
  cluster.loops.wait(5s);
  node(0).pause(false);
  cluster.loops.wait(5s);
  cluster.heal();
  cluster.loops.wait(5s);
  for (const int index : {1, 2}) {
    use_new_queue(node(index), std::to_string(index));
    send(node(index), "a");
    EXPECT_EQ(receive(node(0)), "text");
  }
}

TEST_F(Agreement, AReloadThatWouldShareNoKeyChangesNothing) {
  start({.master_keys = "a"});
  EXPECT_THAT([&] { cluster.loops.finish(node(0).control, node(0).backend.adopt_master_keys(lettered_keys("b"))); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("has no key that node")));
  send(node(0), "a");
  EXPECT_EQ(receive(node(1)), "text");
}

TEST_F(Agreement, ANodeThatWasEvictedStaysOutIfTheOthersHaveMovedOn) {
  start();
  node(0).pause(true);
  for (const int index : {1, 2})
    cluster.loops.finish(node(index).control, node(index).backend.adopt_master_keys(lettered_keys("a")));
  cluster.loops.wait(5s);
  ASSERT_TRUE(node(1).broker.encrypts());
  node(0).pause(false);
  cluster.loops.wait(5s);
  EXPECT_FALSE(node(0).backend.ready());
  EXPECT_FALSE(node(0).backend.current());
  EXPECT_TRUE(node(1).broker.encrypts());
}

}  // namespace
}  // namespace sluice
