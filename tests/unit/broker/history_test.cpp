#include "shard/history.h"

#include <gmock/gmock.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

struct QueueHistories : testing::Test {
  QueueHistories() { world.loops.wait(ceil_to_step(now(), 1h) - now() + 1s); }

  Instant now() const { return world.loops.now(); }
  QueueHistory read(const QueuePtr& of, Seconds span) { return world.finish(world.broker().history(of, span)); }
  std::uint64_t memory_used() { return world.broker().memory().history.used(); }

  QueuePtr create_partitioned() {
    pb::Settings settings = plain_settings();
    settings.set_partitions(3);
    return world.create("spread", settings);
  }

  // Each point must count exactly the sends before it.
  void expect_exact(const QueueHistory& history, Instant first_send, Seconds interval) {
    for (const auto& [at, counts] : history.points) {
      ASSERT_EQ(counts.sent(), at < first_send ? 0 : (at - first_send) / interval + 1) << (now() - at).count();
    }
  }

  WatchedStore store;
  SimulatedBroker world{store};
  QueuePtr queue = world.create("orders");
};

TEST_F(QueueHistories, ABacklogThatCameAndWentIsThereHoursLater) {
  const QueuePtr spread = create_partitioned();
  const Instant began = now();
  for (const char* channel : {"a", "b", "c", "d", "e", "f"}) world.send(spread, channel, "text");
  world.loops.wait(1h);
  world.finish(world.broker().purge(spread, {Selector()}));
  world.loops.wait(3h);

  const QueueHistory history = read(spread, 6h);
  EXPECT_EQ(history.step, 60s);
  EXPECT_EQ(history.points.at(began - 1s).ready(), 0);
  EXPECT_EQ(history.points.at(began + 59s).ready(), 6);
  EXPECT_EQ(history.points.at(began + 1h - 1s).oldest_sent_at(), to_millis(began));
  EXPECT_EQ(history.points.at(began + 1h + 59s).ready(), 0);
  EXPECT_EQ(history.points.rbegin()->first, now() - 1s);
  EXPECT_EQ(history.points.rbegin()->second.sent(), 6);
}

TEST_F(QueueHistories, WhatHappensWithoutACallIsSeenToo) {
  const Instant began = now();
  world.send(queue, "", "text", 45s);
  world.park(queue, "other");
  world.loops.wait(2min);
  const QueueHistory history = read(queue, 15min);
  EXPECT_EQ(history.points.at(began + 9s).parked_polls(), 1);
  EXPECT_EQ(history.points.at(began + 29s).empty_receives(), 1);
  EXPECT_EQ(history.points.at(began + 39s).delayed(), 1);
  EXPECT_EQ(history.points.at(began + 49s).ready(), 1);
}

TEST_F(QueueHistories, ABusyQueueKeepsSixHoursAndItsLastMinutesFinely) {
  const Instant began = now();
  for (; now() < began + 7h; world.loops.wait(10s)) world.send(queue, "", "text");
  const QueueHistory all = read(queue, 6h);
  const QueueHistory recent = read(queue, 15min);
  EXPECT_EQ(all.points.size(), 360);
  EXPECT_EQ(recent.points.size(), 90);
  expect_exact(all, began, 10s);
  expect_exact(recent, began, 10s);
  EXPECT_LT(memory_used(), 16 << 10);
}

TEST_F(QueueHistories, AnIdleQueueAddsNothingAndADeletedOneIsForgotten) {
  world.count(queue);
  world.loops.wait(1min);
  EXPECT_EQ(memory_used(), 0);
  world.send(queue, "", "text");
  world.loops.wait(1min);
  const std::uint64_t used = memory_used();
  EXPECT_THAT(used, testing::AllOf(testing::Gt(0), testing::Lt(256)));
  for (int scrape = 0; scrape < 20; ++scrape, world.loops.wait(1min)) world.count(queue);
  EXPECT_EQ(memory_used(), used);

  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  world.loops.wait(10s);
  EXPECT_EQ(memory_used(), 0);
}

// A partition that was open would log that it is dropped.
TEST_F(QueueHistories, ReadingOpensNoPartition) {
  EXPECT_EQ(read(queue, 15min).points.size(), 90);
  const int appends = store.appends;
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  EXPECT_EQ(store.appends, appends + 1);
}

TEST_F(QueueHistories, ShortOfMemoryBusyQueuesGetLongerStepsAndStayExact) {
  constexpr std::uint64_t limit = 30 << 10;
  world.broker().memory().history.set_limit(limit);
  world.restart();
  std::vector<QueuePtr> busy;
  while (busy.size() < 30) busy.push_back(world.create("busy-" + std::to_string(busy.size())));
  const Instant began = now();
  for (; now() < began + 2h; world.loops.wait(60s)) {
    for (const QueuePtr& each : busy) world.send(each, "", "text");
    ASSERT_LE(memory_used(), limit);
  }
  const QueueHistory history = read(busy[0], 6h);
  EXPECT_GT(history.step, 60s);
  EXPECT_GE(history.points.size(), 8);
  expect_exact(history, began, 60s);
  expect_exact(read(busy[0], 15min), began, 60s);
}

TEST_F(QueueHistories, ManyPartitionsAreSampledOverSeveralTurnsAndNoneIsMissed) {
  std::vector<QueuePtr> many;
  pb::Settings settings = plain_settings();
  settings.set_partitions(partitions_max);
  while (many.size() < 30) many.push_back(world.create("many-" + std::to_string(many.size()), settings));
  for (const QueuePtr& each : many) {
    world.count(each);
    world.send(each, "", "text");
  }
  world.loops.wait(10s);
  for (const QueuePtr& each : many) EXPECT_EQ(read(each, 10s).points.at(now() - 1s).ready(), 1);
}

TEST_F(QueueHistories, AfterARestartItBeginsAgainWithTheRecoveredBacklog) {
  world.send(queue, "", "text");
  world.loops.wait(5min);
  world.restart();
  world.loops.wait(30s);
  const QueueHistory history = read(queue, 15min);
  EXPECT_EQ(history.points.size(), 3);
  EXPECT_EQ(history.points.begin()->second.ready(), 1);
}

}  // namespace
}  // namespace sluice
