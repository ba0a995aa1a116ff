#include <gmock/gmock.h>

#include "engine/engine.h"
#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

struct Commit : testing::Test {
  WatchedStore store;
  SimulatedBroker world{store, 1, {.segment_bytes_max = 64 << 10, .cache_bytes = 96 << 10}};
  QueuePtr queue = world.create("orders");
  const std::string kilobyte = std::string(1024, 'x');

  void churn(int messages) {
    for (int sent = 0; sent < messages; ++sent) {
      world.send(queue, "busy", kilobyte);
      world.remove(queue, world.receive(queue, {.selector = exact_selector("busy")}).at(0).receipt);
    }
    world.loops.settle();
  }
};

TEST_F(Commit, EvenAReplyThatChangesNothingWaitsForEarlierFacts) {
  world.writers.held = true;
  Call<std::vector<Sent>> send;
  Call<pb::Counts> count;
  world.begin(send, world.broker().send(queue, one_message("", "a"), {}));
  world.begin(count, world.broker().count(queue, {}));
  world.loops.settle();
  EXPECT_FALSE(send.ended() || count.ended());

  world.writers.held = false;
  world.loops.settle();
  EXPECT_TRUE(send.result);
  EXPECT_EQ(count.result.value().ready(), 1U);
}

TEST_F(Commit, SendsThatArriveDuringAWriteShareTheNext) {
  const int before = store.appends;
  world.writers.held = true;
  std::vector<Call<std::vector<Sent>>> sends(50);
  for (auto& send : sends) world.begin(send, world.broker().send(queue, one_message("", "a"), {}));
  world.loops.settle();
  world.writers.held = false;
  world.loops.settle();
  EXPECT_EQ(world.count(queue).ready(), sends.size());
  EXPECT_LE(store.appends - before, 2);
}

TEST_F(Commit, ASendThatMeetsAParkedPollCostsOneWrite) {
  PollCall& poll = world.park(queue);
  const int before = store.appends;
  world.send(queue, "", "a");
  world.loops.settle();
  EXPECT_EQ(poll.result.value().size(), 1U);
  EXPECT_EQ(store.appends - before, 1);
}

TEST_F(Commit, AfterAFailedWriteTheShardHoldsWhatItsLogDoes) {
  world.send(queue, "", "acknowledged");
  for (const auto fault : {WatchedStore::Fault::frame_lost, WatchedStore::Fault::frame_kept}) {
    PollCall& poll = world.park(queue, "absent");
    store.next_append = fault;
    EXPECT_THROW(world.send(queue, "", "in doubt"), Refusal);
    world.loops.wait(1s);
    EXPECT_EQ(poll.refusal(), pb::UNAVAILABLE);
    EXPECT_EQ(world.count(queue).ready(), fault == WatchedStore::Fault::frame_lost ? 1U : 2U);
  }
}

TEST_F(Commit, ACatalogChangeInDoubtIsSettledBeforeTheNext) {
  world.send(queue, "", "a");
  PollCall& poll = world.park(queue, "absent");
  store.next_append = WatchedStore::Fault::frame_kept;
  EXPECT_THROW(world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); }), Refusal);
  const QueuePtr again = world.create("orders");
  EXPECT_GT(again->id(), queue->id());
  EXPECT_EQ(world.count(again).ready(), 0U);
  EXPECT_EQ(poll.refusal(), pb::NO_SUCH_QUEUE);
}

TEST_F(Commit, OldBodiesComeFromTheLogAndRecentOnesFromMemory) {
  churn(100);
  EXPECT_EQ(store.body_reads, 0);
  for (int sent = 0; sent < 100; ++sent) world.send(queue, "", std::to_string(sent) + kilobyte);
  for (int sent = 0; sent < 100; ++sent)
    EXPECT_EQ(world.receive(queue).at(0).body.text(), std::to_string(sent) + kilobyte);
  EXPECT_THAT(store.body_reads, testing::AllOf(testing::Gt(50), testing::Lt(100)));
}

TEST_F(Commit, OneAncientMessageDoesNotHoldTheLogOpen) {
  world.send(queue, "ancient", "still here");
  const Delivery leased = world.receive(queue).at(0);
  churn(1000);
  EXPECT_LT(store.bytes_kept(), 5U * (64 << 10));
  world.restart();
  EXPECT_EQ(world.count(queue).in_flight(), 1U);
  world.loops.wait(30s);
  const Delivery again = world.receive(queue).at(0);
  EXPECT_EQ(again.body.text(), "still here");
  EXPECT_EQ(again.id, leased.id);
  EXPECT_EQ(again.receives, 2U);
}

TEST_F(Commit, APurgedBacklogGivesItsSpaceBackWithoutFurtherTraffic) {
  for (int sent = 0; sent < 500; ++sent) world.send(queue, "", kilobyte);
  world.finish(world.broker().purge(queue, {Selector{}}));
  world.loops.wait(1s);
  EXPECT_LT(store.bytes_kept(), 2U * (64 << 10));
}

TEST_F(Commit, CommandsThatComeTogetherDoNotEachPayForASliceOfAMassExpiry) {
  constexpr std::uint64_t messages = std::uint64_t{5} * Engine::steps_in_a_slice;
  std::vector<Outgoing> delayed(messages, one_message("", "a", 1s).front());
  world.finish(world.broker().send(queue, std::move(delayed), {}));
  world.loops.settle();

  world.loops.set_clock(world.loops.now() + 2s);
  std::vector<Call<pb::Counts>> counts(5);
  for (auto& count : counts) world.begin(count, world.broker().count(queue, {}));
  world.loops.settle();
  std::uint64_t small_steps = 0;
  for (std::size_t at = 1; at < counts.size(); ++at) {
    const std::uint64_t revealed = counts[at].result.value().ready() - counts[at - 1].result.value().ready();
    small_steps += revealed > 0 && revealed < Engine::steps_in_a_slice / 10 ? 1 : 0;
  }
  EXPECT_GT(small_steps, 0U);
  EXPECT_EQ(world.count(queue).ready(), messages);
}

TEST_F(Commit, ASegmentOutlastsASlowReadOfIt) {
  world.send(queue, "cold", "read slowly");
  world.restart();
  world.readers.held = true;
  PollCall& poll = world.park(queue, "cold");
  world.finish(world.broker().purge(queue, {exact_selector("cold")}));
  churn(200);
  world.readers.held = false;
  world.loops.settle();
  EXPECT_EQ(poll.result.value().at(0).body.text(), "read slowly");
}

TEST_F(Commit, DowntimeCountsTowardLeases) {
  world.send(queue, "", "a");
  world.receive(queue);
  world.restart(30s);
  EXPECT_EQ(world.count(queue).ready(), 1U);
}

TEST_F(Commit, AClockSetBackDoesNotStretchLeases) {
  world.send(queue, "", "a");
  world.receive(queue);
  world.restart(-24h);
  world.loops.wait(29s);
  EXPECT_EQ(world.count(queue).ready(), 0U);
  world.loops.wait(1s);
  EXPECT_EQ(world.count(queue).ready(), 1U);
}

TEST_F(Commit, AReceiptWorksAfterARestartButNotAlteredOrOnAnotherQueue) {
  const QueuePtr other = world.create("other");
  world.send(queue, "", "a");
  const std::string receipt = world.receive(queue).at(0).receipt;
  world.restart();
  for (std::size_t at = 0; at + 1 < receipt.size(); ++at) {
    std::string altered = receipt;
    altered[at] = altered[at] == 'A' ? 'B' : 'A';
    EXPECT_EQ(world.remove(queue, altered), pb::RECEIPT_INVALID);
  }
  EXPECT_EQ(world.remove(other, receipt), pb::RECEIPT_INVALID);
  EXPECT_EQ(world.remove(queue, receipt), pb::OK);
  EXPECT_EQ(world.count(queue).in_flight(), 0U);
}

TEST_F(Commit, TheCatalogsLogStaysSmallAndKeepsEverything) {
  pb::Rule rule;
  rule.set_paused(true);
  world.edit([&](CatalogEdit& edit) {
    edit.set_rule(queue->id(), parse_selector("eu-*"), rule);
    edit.put_record("brief", "gone", edit.now() + 1s);
  });
  const std::string large(100 << 10, 'x');
  for (int round = 0; round < 50; ++round) {
    world.edit([&](CatalogEdit& edit) { edit.put_record("kept", large + std::to_string(round)); });
  }
  EXPECT_LT(store.bytes_kept(), 2U << 20);
  world.restart(1s);
  const Catalog& catalog = world.broker().catalog();
  EXPECT_EQ(catalog.record("kept", world.loops.now()), large + "49");
  EXPECT_EQ(catalog.record("brief", world.loops.now()), std::nullopt);
  EXPECT_TRUE(catalog.rule(queue->id(), parse_selector("eu-*")).value().paused());
}

}  // namespace
}  // namespace sluice
