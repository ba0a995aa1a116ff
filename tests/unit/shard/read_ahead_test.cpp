// How often a distant store is read, and how often a receive waits for it.

#include <ranges>

#include <gmock/gmock.h>

#include "broker/move_tasks.h"
#include "shard/cold_backlog.h"

namespace sluice {
namespace {

using testing::SizeIs;

struct Shape {
  const char* name;
  bool fifo = false;
  pb::Settings::Scheduling scheduling = pb::Settings::DEFAULT;
  int channels = 1;
  int burst = 1;  // How many messages in a row go to one channel.
  std::uint32_t partitions = 1;
};

struct Draining : ColdBacklog, testing::WithParamInterface<Shape> {};

INSTANTIATE_TEST_SUITE_P(
    Shapes, Draining,
    testing::Values(Shape{.name = "plain"}, Shape{.name = "one_fifo_group", .fifo = true},
                    Shape{.name = "many_fifo_groups", .fifo = true, .channels = 100},
                    Shape{.name = "fair_interleaved", .channels = 20},
                    Shape{.name = "fair_far_apart", .channels = 10, .burst = 150},
                    Shape{.name = "a_channel_for_each", .channels = 1500},
                    Shape{.name = "random", .scheduling = pb::Settings::RANDOM, .channels = 4, .burst = 375},
                    Shape{.name = "partitions", .channels = 12, .partitions = 4}),
    [](const auto& shape) { return shape.param.name; });

TEST_P(Draining, ReadsEachBodyOnceInFewReadsAndRarelyWaits) {
  const Shape shape = GetParam();
  pb::Settings settings = shape.fifo ? fifo_settings() : plain_settings();
  settings.set_scheduling(shape.scheduling);
  settings.set_partitions(shape.partitions);
  settings.set_short_poll_sample(shape.partitions);
  const QueuePtr queue = world.create("jobs", settings);
  fill(queue, 1500, [&](int number) { return std::to_string(number / shape.burst % shape.channels); });
  restart();

  std::vector<int> numbers = drain(queue);
  std::ranges::sort(numbers);
  EXPECT_TRUE(std::ranges::equal(numbers, std::views::iota(0, 1500)));
  EXPECT_EQ(store.body_reads, 1500);
  EXPECT_LE(store.batch_reads, 20 * shape.partitions);
  EXPECT_LE(waits, 10 * shape.partitions);  // Of 150 receives.
  EXPECT_EQ(cache_memory(), 0U);
}

struct ReadingAhead : ColdBacklog {
  QueuePtr jobs = world.create("jobs");
};

TEST_F(ReadingAhead, ServesQueuesThatShareAShardAndReadsNothingOfAnIdleOne) {
  std::vector<QueuePtr> queues{jobs};
  for (int made = 1; queues.size() < 3; ++made) {
    QueuePtr queue = world.create(std::to_string(made));
    if (queue->shard_of(0) == jobs->shard_of(0)) queues.push_back(std::move(queue));
  }
  for (int round = 0; round < 100; ++round) {
    for (const QueuePtr& queue : queues) fill(queue, 10);
  }
  restart();
  for (int round = 0; round < 100; ++round) {
    ASSERT_THAT(take(queues[0]), SizeIs(10));
    ASSERT_THAT(take(queues[1]), SizeIs(10));
  }
  EXPECT_EQ(store.body_reads, 2000);
  EXPECT_EQ(waits, 4);
}

TEST_F(ReadingAhead, FollowsASelectorAndLeavesOtherChannelsUnread) {
  fill(jobs, 2000, [](int number) { return (number % 4 == 0 ? "a" : "b") + std::to_string(number % 8); });
  restart();
  EXPECT_THAT(drain(jobs, {.selector = parse_selector("a*"), .limit = 10}), SizeIs(500));
  EXPECT_THAT(drain(jobs, {.selector = parse_selector("b1"), .limit = 10}), SizeIs(250));
  EXPECT_EQ(store.body_reads, 750);
  EXPECT_LE(waits, 6);
}

TEST_F(ReadingAhead, ConsumerGroupsInStepShareWhatIsRead) {
  const QueuePtr primary = world.create_grouped("events", 1);
  const QueuePtr group = world.broker().catalog().find(primary->definition().groups(1).queue());
  fill(primary, 1000);
  restart();
  for (int round = 0; round < 100; ++round) {
    ASSERT_THAT(take(primary), SizeIs(10));
    ASSERT_THAT(take(group), SizeIs(10));
  }
  EXPECT_LE(store.body_reads, 1050);
  EXPECT_EQ(waits, 4);
  EXPECT_EQ(cache_memory(), 0U);
}

TEST_F(ReadingAhead, DeadLettersAndTheirRedriveAreReadInBatches) {
  pb::Settings settings = plain_settings();
  settings.mutable_dead_letter()->set_queue_name("jobs");
  settings.mutable_dead_letter()->set_receives_max(1);
  const QueuePtr failing = world.create("failing", settings);
  fill(failing, 1000);
  for (int round = 0; round < 100; ++round) world.receive(failing, {.limit = 10});
  world.loops.wait(31s);
  restart();
  world.receive(failing);
  ASSERT_EQ(world.count(jobs).ready(), 1000U);
  EXPECT_EQ(store.batch_reads, 4);

  restart();
  MoveTasks tasks(world.broker(), world.client);
  tasks.resume();
  world.finish(tasks.start(jobs, {}));
  world.loops.wait(10s);
  world.finish(tasks.stop());
  EXPECT_EQ(world.count(failing).ready(), 1000U);
  EXPECT_LT(store.body_reads, 1600);  // Each is needed twice: for a peek, and for its move.
  EXPECT_LT(store.batch_reads, 30);
}

TEST_F(ReadingAhead, ACallThatIsNotRepeatedReadsOnlyItsOwnBodies) {
  fill(jobs, 900, [](int number) { return std::to_string(number % 300); });
  restart();
  for (int channel = 0; channel < 300; ++channel) take(jobs, {.selector = exact_selector(std::to_string(channel))});
  EXPECT_EQ(store.body_reads, 300);
}

TEST_F(ReadingAhead, RandomPicksAmongManyChannelsReadOnlyTheirOwnBodies) {
  pb::Settings settings = plain_settings();
  settings.set_scheduling(pb::Settings::RANDOM);
  const QueuePtr queue = world.create("random", settings);
  fill(queue, 2000, [](int number) { return std::to_string(number); });
  restart();
  for (int round = 0; round < 50; ++round) take(queue);
  EXPECT_EQ(store.body_reads, 500);
  EXPECT_EQ(store.batch_reads, 50);
}

TEST_F(ReadingAhead, GuessesThatAreAlwaysWrongReadAtMostTwiceWhatIsTaken) {
  fill(jobs, 2000, [](int number) { return std::to_string(number / 50) + "-" + std::to_string(number); });
  restart();
  for (int block = 0; block < 40; ++block) {
    ASSERT_THAT(take(jobs, {.limit = 1}), SizeIs(1));
    world.finish(world.broker().purge(jobs, {parse_selector(std::to_string(block) + "-*")}));
  }
  EXPECT_EQ(waits, 40);
  EXPECT_THAT(store.body_reads, testing::AllOf(testing::Gt(40), testing::Le(3 * 40)));
}

TEST_F(ReadingAhead, ReceivesShareAReadThatIsUnderWay) {
  fill(jobs, 1000);
  restart();
  world.readers.held = true;
  std::vector<PollCall*> calls(40);
  for (PollCall*& call : calls) call = &begin_receive(jobs);
  let_reads_go();
  for (const PollCall* call : calls) EXPECT_THAT(call->result.value(), SizeIs(10));
  EXPECT_LE(store.batch_reads, 4);  // The first answer's, the other answers', and two ahead.
  EXPECT_THAT(drain(jobs), SizeIs(600));
  EXPECT_EQ(store.body_reads, 1000);
}

TEST_F(ReadingAhead, TheBodiesAreReadWhileTheLeasesAreWritten) {
  fill(jobs, 10);
  restart();
  world.writers.held = true;
  const PollCall& call = begin_receive(jobs);
  EXPECT_EQ(store.body_reads, 10);
  EXPECT_FALSE(call.ended());
}

TEST_F(ReadingAhead, KeepsToTheShardsShareTogetherWithRecentFrames) {
  fill(jobs, 100, {}, 30'000);
  restart();
  for (int round = 0; round < 100; ++round) {
    fill(jobs, 1, {}, 30'000);
    ASSERT_THAT(take(jobs, {.limit = 1}), SizeIs(1));
  }
  EXPECT_EQ(waits, 2);
  EXPECT_LE(memory_peak, default_share);
}

TEST_F(ReadingAhead, IsChargedToTheCacheUntilTheConsumersStop) {
  fill(jobs, 1000);
  restart();
  for (int round = 0; round < 30; ++round) take(jobs);
  EXPECT_GT(cache_memory(), 100U * (store.body_reads - 300));
  world.loops.wait(31s);
  EXPECT_EQ(cache_memory(), 0U);
}

TEST_F(ReadingAhead, PinsTheSegmentsThatItIsReading) {
  fill(jobs, 100);
  restart();
  for (int round = 0; round < 2; ++round) take(jobs);
  world.readers.held = true;
  ASSERT_TRUE(begin_receive(jobs).ended());  // So only the read ahead is under way.
  const std::uint64_t kept = store.bytes_kept();
  world.finish(world.broker().purge(jobs, {Selector()}));
  fill(jobs, 1);
  EXPECT_GT(store.bytes_kept(), kept);
  let_reads_go();
  fill(jobs, 1);
  EXPECT_LT(store.bytes_kept(), kept);
}

TEST_F(ReadingAhead, ADamagedBodyIsSetAsideOnce) {
  fill(jobs, 500);
  restart();
  store.on_body_read = [](std::string& stored) {
    if (const std::size_t at = stored.find("#300#"); at != std::string::npos) stored[at] = '!';
  };
  EXPECT_THAT(drain(jobs), testing::AllOf(SizeIs(499), testing::Not(testing::Contains(300))));
  EXPECT_EQ(store.bodies_set_aside, 1);
}

TEST_F(ReadingAhead, AFailureHarmsNoReceiveThatSharedTheRead) {
  fill(jobs, 100);
  restart();
  for (int round = 0; round < 2; ++round) take(jobs);
  world.readers.held = true;
  ASSERT_TRUE(begin_receive(jobs).ended());
  const PollCall& sharing = begin_receive(jobs);
  ASSERT_FALSE(sharing.ended());
  store.fail_next_body_read = true;
  let_reads_go();
  EXPECT_FALSE(store.fail_next_body_read);
  EXPECT_THAT(sharing.result.value(), SizeIs(10));
  EXPECT_THAT(drain(jobs), SizeIs(60));
}

struct WithoutACache : ColdBacklog {
  WithoutACache() : ColdBacklog(0) {}
};

TEST_F(WithoutACache, EachAnswerIsOneRead) {
  const QueuePtr jobs = world.create("jobs");
  fill(jobs, 200);
  EXPECT_THAT(drain(jobs), SizeIs(200));
  EXPECT_EQ(store.batch_reads, 20);
  EXPECT_EQ(memory_peak, 0U);
}

TEST_F(ReadingAhead, IsNotForAStoreThatIsNear) {
  store.distant = false;
  fill(jobs, 200);
  restart();
  for (int round = 0; round < 10; ++round) take(jobs);
  EXPECT_EQ(store.body_reads, 100);
}

}  // namespace
}  // namespace sluice
