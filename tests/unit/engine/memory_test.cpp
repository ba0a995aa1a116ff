#include <gtest/gtest.h>

#include "engine/rig.h"

namespace sluice {
namespace {

constexpr std::uint64_t index_limit = 128'000;

class IndexMemory : public testing::Test {
 protected:
  IndexMemory() {
    rig.memory().index.set_limit(index_limit);
    for (const QueueId queue : {1, 2}) rig.set_queue(queue, EngineRig::standard());
  }

  pb::Outcome offer(QueueId queue) {
    pb::Command command;
    command.mutable_send()->add_entries()->set_body("x");
    return rig.execute(queue, command).reply.outcome();
  }

  int fill(QueueId queue) {
    int accepted = 0;
    while (accepted < 10'000 && offer(queue) == pb::OK) ++accepted;
    EXPECT_EQ(offer(queue), pb::MEMORY_FULL);
    return accepted;
  }

  EngineRig rig;
};

TEST_F(IndexMemory, OneQueueLeavesRoomForOthers) {
  EXPECT_NEAR(fill(1), 875, 5);
  EXPECT_NEAR(fill(2), 109, 5);
  EXPECT_LE(rig.memory().index.used(), index_limit);
}

TEST_F(IndexMemory, ALowerBoundOpensEverythingAndRefusesSendsUntilDrained) {
  const int accepted = fill(1);
  rig.memory().index.set_limit(index_limit / 10);
  rig.restart();
  EXPECT_EQ(offer(2), pb::MEMORY_FULL);
  const std::vector<Received> all = rig.receive(1, {.limit = 10'000});
  EXPECT_EQ(std::ssize(all), accepted);
  for (const Received& message : all) rig.remove(1, message);
  EXPECT_EQ(rig.memory().index.used(), 0U);
  EXPECT_EQ(offer(1), pb::OK);
}

TEST_F(IndexMemory, EverythingThatIsChargedIsReleased) {
  pb::Rule slow;
  slow.set_receives_per_second_max(0.1);
  rig.set_queue(3, EngineRig::fifo());
  rig.set_rule(3, "*", slow);
  rig.send(3, "a channel with a long name", "text", {}, "id");
  rig.remove(3, rig.receive(3, {.attempt = "attempt"}).at(0));
  EXPECT_GT(rig.memory().index.used(), 0U);
  fill(1);
  fill(2);
  rig.purge(1);
  rig.delete_queue(2);
  rig.wait(5min);
  EXPECT_EQ(rig.memory().index.used(), 0U);
}

TEST(Replay, KeepsOnlyTheIdsThatWereRememberedTogether) {
  EngineRig rig;
  rig.set_queue(1, EngineRig::fifo());
  for (int minute = 0; minute < 20; ++minute) {
    rig.wait(1min);
    rig.send(1, "a", "text", {}, std::to_string(minute));
  }
  rig.replay();
  EXPECT_EQ(rig.engine().state().find(partition_id(1, 0))->deduplication.size(), 5U);
}

}  // namespace
}  // namespace sluice
