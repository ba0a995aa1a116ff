#include <gtest/gtest.h>

#include "fairness/shop.h"

namespace sluice {
namespace {

pb::Settings scheduled(pb::Settings::Scheduling scheduling, std::uint32_t partitions = 1) {
  pb::Settings settings = plain_settings();
  settings.set_scheduling(scheduling);
  settings.set_partitions(partitions);
  return settings;
}

pb::Rule weighing(std::uint32_t weight) {
  pb::Rule rule;
  rule.set_weight(weight);
  return rule;
}

// The flood outlasts the measurement, which idle() shows.
Millis quiet_wait(const pb::Settings& settings, int flooders, int flood) {
  Shop shop(settings);
  for (int flooder = 0; flooder < flooders; ++flooder)
    shop.add_jobs("flood-" + std::to_string(flooder), flood / flooders);
  shop.start_workers();
  shop.world.loops.wait(Millis{flooders});  // Until each flooder has had its turn as a newcomer.
  const Millis wait = shop.wait_p99("quiet", 100);
  if (flooders > 0) {
    EXPECT_EQ(shop.idle(), 0ms) << "a worker idled beside a deliverable message";
  }
  return wait;
}

TEST(QuietChannel, WaitsAtMostOneJobLongerThanOnAnIdleQueueAndFarLessThanUnderRandom) {
  const Millis idle = quiet_wait(plain_settings(), 0, 0);
  const Millis random = quiet_wait(scheduled(pb::Settings::RANDOM), 50, 10'000);
  for (const int flooders : {1, 50, 1000}) {
    const Millis wait = quiet_wait(plain_settings(), flooders, 4000);
    EXPECT_LE(wait, idle + 10ms) << flooders;
    EXPECT_LE(wait * 20, random) << flooders;
  }
}

TEST(QuietChannel, WaitsAtMostOneJobAcrossPartitionsToo) {
  EXPECT_LE(quiet_wait(scheduled(pb::Settings::FAIR, 4), 50, 3000), 10ms);
}

TEST(Shares, FollowTimeRatherThanTheNumberOfJobs) {
  Shop shop;
  shop.add_jobs("slow", 200, 500ms);
  shop.add_jobs("quick", 6000);
  shop.start_workers();
  shop.world.loops.wait(3s);
  EXPECT_NEAR(shop.shares_over(6s)["quick"], 0.5, 0.05);
  EXPECT_EQ(shop.idle(), 0ms);
}

TEST(Shares, FollowTimeAcrossPartitionsWithinTheLuckOfTheDraw) {
  Shop shop(scheduled(pb::Settings::FAIR, 4));
  ASSERT_NE(shop.queue->partition_of("slower"), shop.queue->partition_of("quick"));
  shop.add_jobs("slower", 600, 100ms);
  shop.add_jobs("quick", 4000);
  shop.start_workers();
  shop.world.loops.wait(500ms);
  EXPECT_NEAR(shop.shares_over(5s)["quick"], 0.5, 0.05);
  EXPECT_EQ(shop.idle(), 0ms);
}

TEST(Shares, FollowTimeWithinAPrefixWhateverPaceOtherConsumersSet) {
  Shop shop;
  shop.add_jobs("us-only", 5000);
  shop.add_jobs("eu-slow", 400, 100ms);
  shop.add_jobs("eu-quick", 3000);
  shop.start_workers("us-*");
  shop.start_workers("eu-*");
  shop.world.loops.wait(500ms);
  EXPECT_NEAR(shop.shares_over(2s)["eu-quick"], 0.25, 0.025);
}

TEST(Shares, FollowWeightsSetOnAnExistingBacklog) {
  Shop shop;
  for (const char* channel : {"one", "three", "six"}) shop.add_jobs(channel, 1000);
  shop.start_workers();
  shop.world.loops.wait(100ms);
  shop.set_rule("three", weighing(3));
  shop.set_rule("si*", weighing(6));
  auto shares = shop.shares_over(1s);
  EXPECT_NEAR(shares["one"], 0.1, 0.03);
  EXPECT_NEAR(shares["three"], 0.3, 0.03);
  EXPECT_NEAR(shares["six"], 0.6, 0.03);
}

TEST(Shares, FollowWeightsAmongFifoGroupsOnceAskedTo) {
  pb::Settings settings = scheduled(pb::Settings::FAIR);
  settings.set_fifo(true);
  Shop shop(settings);
  shop.set_rule("gold-*", weighing(3));
  for (int group = 0; group < 50; ++group) {
    shop.add_jobs("gold-" + std::to_string(group), 30);
    shop.add_jobs("plain-" + std::to_string(group), 30);
  }
  shop.start_workers();
  shop.world.loops.wait(200ms);
  double gold = 0;
  for (const auto& [channel, share] : shop.shares_over(1s)) gold += channel.starts_with("gold") ? share : 0;
  EXPECT_NEAR(gold, 0.75, 0.03);
}

struct Starvation : testing::Test {
  // The suspect has a past, and now competes with one flooder.
  void expect_an_even_share() {
    shop.add_jobs("flood", 1000);
    shop.add_jobs("suspect", 1000);
    shop.start_workers();
    EXPECT_NEAR(shop.shares_over(1s)["suspect"], 0.5, 0.1);
  }

  Shop shop;
};

TEST_F(Starvation, SparesAChannelThatHoldsAbandonedLeases) {
  shop.add_jobs("suspect", 12);
  ASSERT_EQ(shop.world.receive(shop.queue, {.limit = 12}).size(), 12U);
  shop.world.loops.wait(10min);
  expect_an_even_share();
}

TEST_F(Starvation, SparesAChannelThatHadOneJobLastAnHour) {
  shop.add_jobs("suspect", 2);
  const Delivery long_job = shop.world.receive(shop.queue).at(0);
  shop.world.loops.wait(1h);
  shop.world.remove(shop.queue, long_job.receipt);
  expect_an_even_share();
}

TEST_F(Starvation, SparesAChannelThatHadADedicatedConsumerUntilJustNow) {
  for (const char* selector : {"suspect", "sus*"}) {
    shop.add_jobs("flood", 100);
    shop.add_jobs("suspect", 2100);
    shop.start_workers(selector);
    shop.world.loops.wait(2s);
    shop.stop_workers();
    expect_an_even_share();
    shop.stop_workers();
  }
}

TEST_F(Starvation, SparesAnOldChannelUnderAnEndlessStreamOfNewOnes) {
  shop.add_jobs("old", 1000);
  shop.start_workers();
  for (int millis = 0; millis < 1000; ++millis) {
    for (const char* stream : {"a-", "b-"}) shop.add_jobs(stream + std::to_string(millis), 1);
    shop.world.loops.wait(1ms);
  }
  EXPECT_NEAR(shop.jobs_started("old"), 500, 25);
}

TEST(Rules, ARateIsMetAndItsChannelDelaysNobody) {
  Shop shop;
  pb::Rule rule;
  rule.set_receives_per_second_max(50);
  shop.set_rule("paced", rule);
  shop.add_jobs("paced", 500);
  shop.add_jobs("free", 2500);
  shop.start_workers();
  shop.world.loops.wait(2s);
  EXPECT_NEAR(shop.jobs_started("paced"), 105, 1);
  EXPECT_EQ(shop.idle(), 0ms);
}

TEST(Rules, ACapOnMessagesInFlightIsACapOnWorkers) {
  Shop shop;
  pb::Rule rule;
  rule.set_in_flight_max(2);
  shop.set_rule("capped", rule);
  shop.add_jobs("capped", 100, 100ms);
  shop.add_jobs("free", 1500);
  shop.start_workers();
  EXPECT_NEAR(shop.shares_over(1s)["capped"], 0.2, 0.02);
  EXPECT_EQ(shop.idle(), 0ms);
}

TEST(RequestReply, LeavesNoChannelBehind) {
  Shop shop;
  for (int exchange = 0; exchange < 500; ++exchange) {
    const std::string channel = "reply-" + std::to_string(exchange);
    PollCall& caller = shop.world.park(shop.queue, channel);
    shop.world.send(shop.queue, channel, "answer");
    shop.world.loops.settle();
    ASSERT_EQ(shop.world.count(shop.queue).channels(), 1U);
    shop.world.remove(shop.queue, caller.result.value().at(0).receipt);
  }
  EXPECT_EQ(shop.world.count(shop.queue).channels(), 0U);
}

}  // namespace
}  // namespace sluice
