// The order of single picks among tenants. fairness/ has their shares over time.

#include <algorithm>

#include <gmock/gmock.h>

#include "engine/rig.h"

namespace sluice {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr QueueId queue = 1;

struct Tenants : testing::Test {
  void create(const std::string& separator, pb::Settings given = EngineRig::standard()) {
    settings = std::move(given);
    settings.set_channel_separator(separator);
    rig.set_queue(queue, settings);
  }

  void flood(const std::string& prefix, int channels, int each) {
    for (int round = 0; round < each; ++round) {
      for (int channel = 0; channel < channels; ++channel) rig.send(queue, prefix + std::to_string(channel), "bulk");
    }
  }

  // The channels of the next picks, each of whose jobs takes 10 ms.
  std::vector<std::string> work(int picks, const std::string& selector = {}) {
    std::vector<std::string> channels;
    while (picks-- > 0) {
      for (const Received& message : rig.receive(queue, {selector})) {
        channels.push_back(message.channel);
        rig.wait(10ms);
        rig.remove(queue, message);
      }
    }
    return channels;
  }

  void expect_among_the_next_three(const std::string& channel) {
    rig.send(queue, channel, "quiet");
    EXPECT_THAT(work(3), Contains(channel));
  }

  template <class Value>
  void set(const std::string& selector, void (pb::Rule::*attribute)(Value), std::type_identity_t<Value> value) {
    pb::Rule rule;
    (rule.*attribute)(value);
    rig.set_rule(queue, selector, rule);
  }

  std::vector<pb::Outcome> put(const std::vector<std::string>& channels, bool all_or_nothing) {
    pb::Command command;
    command.mutable_send()->set_all_or_nothing(all_or_nothing);
    for (const std::string& channel : channels) command.mutable_send()->add_entries()->set_channel(channel);
    std::vector<pb::Outcome> outcomes;
    const Answer answer = rig.execute(queue, command);
    for (const pb::Result& result : answer.reply.results()) outcomes.push_back(result.outcome());
    return outcomes;
  }

  const Partition& partition() { return *rig.engine().state().find(partition_id(queue, 0)); }

  EngineRig rig;
  pb::Settings settings;
};

TEST_F(Tenants, AQuietMessageIsAmongTheNextThreePicksAfterARestartWithTenThousandBacklogs) {
  create("");
  flood("busy-", 10'000, 2);
  rig.send(queue, "stored", "quiet");
  rig.restart();
  EXPECT_THAT(work(3), Contains("stored"));
  for (int later = 0; later < 20; ++later) {
    expect_among_the_next_three("quiet");
    work(later * 7);
  }
}

TEST_F(Tenants, AQuietMessageIsAmongTheNextThreePicksJustAfterFiftyFloodsBegin) {
  for (const std::string tier : {"", "free/"}) {
    create("/");
    flood(tier + "flood-", 50, 20);
    for (int later = 0; later < 30; ++later) expect_among_the_next_three(tier + "quiet");
    rig.purge(queue);
  }
}

TEST_F(Tenants, ASmallBatchGoesBeforeFloodsThatBeganEarlier) {
  create("");
  flood("flood-", 50, 20);
  flood("batch-", 1, 10);
  EXPECT_THAT(work(1), ElementsAre("batch-0"));
}

TEST_F(Tenants, ABacklogIsServedUnderAnEndlessStreamOfQuietChannels) {
  create("");
  flood("busy-", 1, 100);
  flood("first-", 200, 1);
  const std::vector<std::string> picks = work(116);
  EXPECT_NEAR(std::ranges::count(picks, "busy-0"), 50, 1);
}

TEST_F(Tenants, OneFifoGroupIsAmongTheNextThreePicksBesideATenantWithAThousand) {
  for (const auto scheduling : {pb::Settings::FAIR, pb::Settings::DEFAULT}) {
    pb::Settings fifo = EngineRig::fifo();
    fifo.set_scheduling(scheduling);
    create("/", fifo);
    flood("large/order-", 1000, 2);
    expect_among_the_next_three("small/order-0");
    flood("small/order-", 1, 30);
    for (int job = 0; job < 15; ++job) EXPECT_THAT(work(3), Contains("small/order-0")) << job;
    rig.purge(queue);
  }
}

TEST_F(Tenants, RandomSchedulingGivesEachTenantEqualOdds) {
  pb::Settings random = EngineRig::standard();
  random.set_scheduling(pb::Settings::RANDOM);
  create("/", random);
  flood("many/", 1000, 1);
  flood("one/", 1, 1000);
  EXPECT_NEAR(std::ranges::count(work(1000), "one/0"), 500, 50);
}

TEST_F(Tenants, ALowerPriorityWaitsAndThenOwesNothing) {
  create("/");
  set("acme/urgent*", &pb::Rule::set_priority, 5);
  flood("acme/bulk", 2, 10);
  flood("acme/urgent", 1, 3);
  EXPECT_THAT(work(3), testing::Each("acme/urgent0"));
  EXPECT_EQ(std::ranges::count(work(10), "acme/bulk0"), 5);
}

TEST_F(Tenants, ARateOnABranchIsSharedByItsChannels) {
  create("/");
  set("free/", &pb::Rule::set_receives_per_second_max, 1);
  flood("free/", 5, 2);
  for (int second = 0; second < 3; ++second) {
    EXPECT_EQ(rig.receive(queue, {.limit = 10}).size(), 1U);
    EXPECT_THAT(rig.receive(queue, {"free/*"}), IsEmpty());
    rig.wait(1s);
  }
}

TEST_F(Tenants, ABranchsCapHoldsFromTheFirstReceiveAfterARestart) {
  create("/");
  set("free/", &pb::Rule::set_in_flight_max, 1);
  flood("free/a-", 5000, 1);
  rig.send(queue, "free/z", "last in order");
  ASSERT_EQ(rig.receive(queue, {"free/z"}).size(), 1U);
  rig.replay();
  rig.engine().start(rig.now());
  EXPECT_THAT(rig.receive(queue), IsEmpty());
}

TEST_F(Tenants, ANewSeparatorNeverGivesASelectorAnotherChannelsMessage) {
  create("-");
  flood("a-", 3000, 1);
  rig.steps_before_a_command = 0;
  create("/");
  ASSERT_TRUE(partition().has_chores());
  EXPECT_THAT(rig.receive(queue, {"a-"}), IsEmpty());
  EXPECT_THAT(work(1, "a-999"), ElementsAre("a-999"));
  rig.wait(0s);
  EXPECT_EQ(partition().find_contender("a-", true), nullptr);
}

TEST_F(Tenants, BranchesAreChargedToMemoryUntilTheirLastMessageIsGone) {
  create("");
  flood("a/b/c/", 1, 1);
  const std::uint64_t flat = partition().memory_bytes();
  create("/");
  EXPECT_EQ(partition().memory_bytes(), flat + 3 * memory_of_branch("a/"));
  work(1);
  EXPECT_EQ(partition().memory_bytes(), 0U);
}

TEST_F(Tenants, TheForecastFollowsTheTreeAndItsPriorities) {
  create("/");
  set("acme/urgent*", &pb::Rule::set_priority, 1);
  flood("acme/bulk", 1, 50);
  flood("acme/urgent", 1, 50);
  flood("many/", 100, 1);
  const std::vector<Sequence> guessed = partition().scheduler.forecast({}, 44, 1, {});
  EXPECT_EQ(guessed.size(), 44U);
  for (int pick = 0; pick < 40; ++pick) EXPECT_THAT(guessed, Contains(rig.receive(queue).at(0).sequence));
}

TEST_F(Tenants, ABatchIsThrottledEntryByEntryAndOnlyForTheTenantAtFault) {
  create("/");
  set("free/*", &pb::Rule::set_sends_per_second_max, 2);
  EXPECT_THAT(put({"free/a/1", "free/a/2", "free/a/3", "free/b/1", "paid/a"}, false),
              ElementsAre(pb::OK, pb::OK, pb::THROTTLED, pb::OK, pb::OK));
  rig.wait(500ms);
  EXPECT_THAT(put({"free/a/1", "free/a/1"}, false), ElementsAre(pb::OK, pb::THROTTLED));
}

TEST_F(Tenants, ATenantsRefusedSendsUseNoneOfItsTiersAllowance) {
  create("/");
  set("free/", &pb::Rule::set_sends_per_second_max, 3);
  set("free/*", &pb::Rule::set_sends_per_second_max, 1);
  put(std::vector<std::string>(100, "free/noisy"), false);
  EXPECT_THAT(put({"free/a", "free/b", "free/c"}, false), ElementsAre(pb::OK, pb::OK, pb::THROTTLED));
}

TEST_F(Tenants, APutLargerThanTheBurstPassesWhenTheAllowanceIsFullAndIsThenPaidFor) {
  create("");
  set("slow", &pb::Rule::set_sends_per_second_max, 2);
  const std::vector<std::string> ten(10, "slow");
  EXPECT_THAT(put(ten, true), testing::Each(pb::OK));
  rig.wait(4999ms);
  EXPECT_THAT(put(ten, true), testing::Each(pb::THROTTLED));
  rig.wait(1ms);
  EXPECT_THAT(put(ten, true), testing::Each(pb::OK));
  EXPECT_EQ(rig.count(queue).ready(), 20U);
}

TEST_F(Tenants, ARetryDelayDoublesUpToItsLimitAndVaries) {
  pb::Settings retrying = EngineRig::standard();
  retrying.set_retry_delay_seconds_min(10);
  retrying.set_retry_delay_seconds_max(43'200);
  retrying.set_retention_seconds(100 * 43'200);
  create("", retrying);
  const Sequence sequence = rig.send(queue, "a", "fails").sequence();
  std::set<Millis> at_the_limit;
  for (Millis longest = 10s; at_the_limit.size() < 60; longest = std::min<Millis>(2 * longest, 43'200s)) {
    rig.change_visibility(queue, rig.receive(queue).at(0), 0s);
    rig.wait(0s);
    const Millis delay = partition().find(sequence)->hidden_until - rig.now();
    ASSERT_GE(delay, longest * 7 / 10);
    ASSERT_LE(delay, longest);
    if (longest == 43'200s) at_the_limit.insert(delay);
    rig.wait(delay);
  }
}

TEST_F(Tenants, ALeaseThatIsGivenBackAddsNoRetryDelay) {
  pb::Settings retrying = EngineRig::standard();
  retrying.set_retry_delay_seconds_min(10);
  retrying.set_retry_delay_seconds_max(10);
  create("", retrying);
  rig.send(queue, "a", "unseen");
  rig.give_back(queue, rig.receive(queue).at(0));
  EXPECT_EQ(rig.count(queue).ready(), 1U);
}

}  // namespace
}  // namespace sluice
