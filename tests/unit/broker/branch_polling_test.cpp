// Long polls whose message is held back by the rule of a branch above its channel.

#include <gmock/gmock.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

struct HeldPoll : testing::TestWithParam<std::uint32_t> {
  static pb::Settings settings() {
    pb::Settings settings = plain_settings();
    settings.set_partitions(GetParam());
    settings.set_channel_separator("/");
    return settings;
  }

  void set_rule(const std::string& selector, const pb::Rule& rule) {
    world.edit([&](CatalogEdit& edit) { edit.set_rule(queue->id(), parse_selector(selector), rule); });
    world.loops.settle();
  }

  void pause(const std::string& selector, bool paused) {
    pb::Rule rule;
    rule.set_paused(paused);
    set_rule(selector, rule);
  }

  WatchedStore store;
  SimulatedBroker world{store};
  QueuePtr queue = world.create("orders", settings());
};

INSTANTIATE_TEST_SUITE_P(Partitions, HeldPoll, testing::Values(1, 8));

constexpr std::array selectors{"", "*", "fr*", "free/*", "free/a*", "free/acme/*", "free/acme/1"};

TEST_P(HeldPoll, IsServedWhenTheLastBranchOpensWhicheverCameFirst) {
  for (const char* selector : selectors) {
    for (int order = 0; order < 4; ++order) {
      const bool parks_first = order % 2 == 0;
      const bool outer_opens_first = order < 2;
      for (const char* branch : {"free/", "free/acme/"}) pause(branch, true);
      if (!parks_first) world.send(queue, "free/acme/1", "a");
      PollCall& poll = world.park(queue, selector);
      if (parks_first) world.send(queue, "free/acme/1", "a");
      pause(outer_opens_first ? "free/" : "free/acme/", false);
      ASSERT_FALSE(poll.ended()) << selector << order;
      pause(outer_opens_first ? "free/acme/" : "free/", false);
      ASSERT_TRUE(poll.ended()) << selector << order;
      world.remove(queue, poll.result.value().at(0).receipt);
    }
  }
}

TEST_P(HeldPoll, TakesTheSlotThatAnotherChannelOfItsBranchFrees) {
  pb::Rule rule;
  rule.set_in_flight_max(1);
  set_rule("free/", rule);
  PollCall& unanswered = world.park(queue, "free/");
  for (const char* selector : selectors) {
    world.send(queue, "free/other", "a");
    const std::string receipt = world.receive(queue, {.wait = 1s}).at(0).receipt;
    PollCall& poll = world.park(queue, selector);
    world.send(queue, "free/acme/1", "b");
    world.loops.settle();
    ASSERT_FALSE(poll.ended()) << selector;
    world.remove(queue, receipt);
    world.loops.settle();
    ASSERT_TRUE(poll.ended()) << selector;
    world.remove(queue, poll.result.value().at(0).receipt);
  }
  EXPECT_FALSE(unanswered.ended());
}

TEST_P(HeldPoll, AllAreServedWhenABranchResumes) {
  pause("free/", true);
  std::vector<PollCall*> polls;
  for (int tenant = 0; tenant < 20; ++tenant) {
    const std::string channel = "free/" + std::to_string(tenant);
    polls.push_back(&world.park(queue, channel));
    polls.push_back(&world.park(queue, channel));
    for (const char* text : {"a", "b"}) world.send(queue, channel, text);
  }
  pause("free/", false);
  for (const PollCall* poll : polls) EXPECT_TRUE(poll->ended());
}

TEST_P(HeldPoll, WakesWhenItsBranchsRateAllows) {
  pb::Rule rule;
  rule.set_receives_per_second_max(1);
  set_rule("free/", rule);
  for (const char* channel : {"free/a", "free/b"}) world.send(queue, channel, "a");
  ASSERT_TRUE(world.park(queue, "free/a").ended());
  PollCall& poll = world.park(queue, "free/b");
  world.loops.wait(899ms);
  EXPECT_FALSE(poll.ended());
  world.loops.wait(1ms);
  EXPECT_TRUE(poll.ended());
}

}  // namespace
}  // namespace sluice
