#include <set>

#include <gmock/gmock.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

pb::Settings with_partitions(std::uint32_t partitions) {
  pb::Settings settings = plain_settings();
  settings.set_partitions(partitions);
  return settings;
}

struct LongPoll : testing::TestWithParam<std::uint32_t> {
  WatchedStore store;
  SimulatedBroker world{store};
  QueuePtr queue = world.create("orders", with_partitions(GetParam()));
};

INSTANTIATE_TEST_SUITE_P(Partitions, LongPoll, testing::Values(1, 8));

TEST_P(LongPoll, IsEmptyOnlyWhenItsWaitEnds) {
  PollCall& poll = world.park(queue);
  world.loops.wait(20s);
  EXPECT_FALSE(poll.ended());
  world.loops.wait(1ms);
  EXPECT_THAT(poll.result.value(), testing::IsEmpty());
}

TEST_P(LongPoll, WakesTheMomentADelayOrALeaseEnds) {
  world.send(queue, "", "a", 5s);
  for (const Seconds hidden_for : {5s, 30s}) {
    world.loops.wait(hidden_for - 1s);
    PollCall& poll = world.park(queue);
    world.loops.wait(999ms);
    EXPECT_FALSE(poll.ended());
    world.loops.wait(1ms);
    EXPECT_EQ(poll.result.value().size(), 1U);
  }
}

TEST_P(LongPoll, EndsWhenItsQueueIsDeleted) {
  PollCall& poll = world.park(queue);
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  world.loops.settle();
  EXPECT_EQ(poll.refusal(), pb::NO_SUCH_QUEUE);
}

TEST_P(LongPoll, TheMostSpecificOneGetsTheMessage) {
  PollCall& any = world.park(queue);
  PollCall& prefix = world.park(queue, "reply-*");
  PollCall& exact = world.park(queue, "reply-1");
  for (PollCall* expected : {&exact, &prefix, &any}) {
    EXPECT_FALSE(expected->ended());
    world.send(queue, "reply-1", "a");
    world.loops.settle();
    EXPECT_EQ(expected->result.value().size(), 1U);
  }
}

TEST_P(LongPoll, TakesNothingWhenItsCallerHangsUpDuringTheCommit) {
  PollCall& poll = world.park(queue);
  world.writers.held = true;
  Call<std::vector<Sent>> send;
  world.begin(send, world.broker().send(queue, one_message("", "a"), {}));
  world.loops.settle();
  world.hang_up(poll);
  world.writers.held = false;
  world.loops.settle();
  EXPECT_THAT(poll.result.value(), testing::IsEmpty());
  EXPECT_EQ(world.receive(queue, {.wait = 1s}).at(0).receives, 1U);
}

// Polls, sends and hang-ups race in every order that the seeds reach. The clock stands still, so no timer can help.
TEST_P(LongPoll, NeverStaysParkedBesideAMessageNorLeasesMoreThanItReturns) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    WatchedStore own_store;
    std::list<std::pair<std::string, PollCall>> polls;
    std::list<Call<std::vector<Sent>>> sends;
    SimulatedBroker race(own_store, seed);
    const QueuePtr raced = race.create("raced", with_partitions(GetParam()));
    Random random(seed);
    for (int action = 0; action < 60; ++action) {
      const std::uint64_t roll = random.below(10);
      if (roll < 5 || polls.empty()) {
        auto& [selector, call] = polls.emplace_back();
        selector = std::array{"", "", "a*", "a1", "b"}[random.below(5)];
        race.begin(call, race.broker().receive(raced, {parse_selector(selector), 2, 0, false, 20s}, call.cancellation));
      } else if (roll < 9) {
        const char* channel = std::array{"", "a1", "a2", "b"}[random.below(4)];
        race.begin(sends.emplace_back(), race.broker().send(raced, one_message(channel, "a"), {}));
      } else {
        race.hang_up(std::next(polls.begin(), static_cast<int>(random.below(polls.size())))->second);
      }
      for (std::uint64_t steps = random.below(30); steps > 0; --steps) race.loops.step();
    }
    race.loops.settle();

    std::size_t returned = 0;
    for (const auto& [selector, call] : polls) {
      if (call.result) returned += call.result->size();
      ASSERT_TRUE(call.ended() || race.count(raced, selector).ready() == 0) << "seed " << seed;
      ASSERT_TRUE(!call.ended() || !call.result.value().empty() || call.cancellation.hung_up()) << "seed " << seed;
    }
    ASSERT_EQ(race.count(raced).in_flight(), returned) << "seed " << seed;
    ASSERT_EQ(race.count(raced).ready(), sends.size() - returned) << "seed " << seed;
  }
}

struct ShortPoll : testing::Test {
  ShortPoll() {
    pb::Settings settings = with_partitions(8);
    settings.set_short_poll_sample(1);
    queue = world.create("orders", settings);
  }

  // Of 400 polls that leave each message ready.
  int polls_answered_from(const std::string& channel) {
    int hits = 0;
    for (int poll = 0; poll < 400; ++poll) {
      const std::vector<Delivery> got = world.receive(queue, {.visibility = 0s});
      world.count(queue);
      hits += !got.empty() && got[0].channel == channel;
    }
    return hits;
  }

  WatchedStore store;
  SimulatedBroker world{store};
  QueuePtr queue;
};

TEST_F(ShortPoll, FavoursAPartitionWithAReadyChannelButCanMissIt) {
  world.send(queue, "only", "a");
  EXPECT_NEAR(polls_answered_from("only"), 400 * 9 / 16.0, 45);
}

TEST_F(ShortPoll, AFloodBuysNoOdds) {
  ASSERT_NE(queue->partition_of("quiet"), queue->partition_of("flood"));
  world.send(queue, "quiet", "a");
  for (int sent = 0; sent < 200; ++sent) world.send(queue, "flood", "a");
  EXPECT_NEAR(polls_answered_from("quiet"), 400 * 9 / 24.0, 45);
}

TEST_F(ShortPoll, NeverMissesWithASelector) {
  world.send(queue, "only", "a");
  for (int poll = 0; poll < 50; ++poll) {
    for (const char* selector : {"only", "on*"}) {
      EXPECT_EQ(world.receive(queue, {.selector = parse_selector(selector), .visibility = 0s}).size(), 1U);
    }
  }
}

}  // namespace
}  // namespace sluice
