// Why messages wait, and what an operator can do about it.

#include <gmock/gmock.h>

#include "engine/rig.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

struct OnCall : testing::Test {
  static constexpr QueueId jobs = 1;

  void open(pb::Settings settings = EngineRig::standard()) {
    settings.set_channel_separator("/");
    rig.set_queue(jobs, settings);
  }

  template <class Fill>
  void put_rule(const std::string& selector, Fill fill) {
    pb::Rule rule;
    fill(rule);
    rig.set_rule(jobs, selector, rule);
  }

  Sequence put(const std::string& channel, std::optional<Seconds> delay = {}) {
    return rig.send(jobs, channel, channel, delay).sequence();
  }

  std::vector<pb::Wait> why(Sequence sequence) {
    pb::Command command;
    command.mutable_peek()->add_sequences(sequence);
    command.mutable_peek()->set_limit(1);
    command.mutable_peek()->set_explain(true);
    const Waits waits = rig.execute(jobs, command).reply.messages(0).waits();
    return {waits.begin(), waits.end()};
  }

  // Each reason, with its rule and level if it has one.
  std::vector<std::string> reasons(Sequence sequence) {
    std::vector<std::string> names;
    for (const pb::Wait& wait : why(sequence)) {
      names.push_back(pb::Wait::Reason_Name(wait.reason()));
      if (wait.has_rule()) names.back() += " by " + to_string(wait.rule());
      if (!wait.level().empty()) names.back() += " at " + wait.level();
    }
    return names;
  }

  Waits summary() {
    Waits all;
    pb::Command command;
    command.mutable_explain();
    do {
      const pb::Reply reply = rig.execute(jobs, command).reply;
      for (const pb::Wait& wait : reply.waits()) add_to_summary(all, wait);
      command.mutable_explain()->set_from(reply.next_channel());
    } while (!command.explain().from().empty());
    return all;
  }

  pb::Reply intervene(pb::Intervene::Action action, Sequence sequence) {
    pb::Command command;
    command.mutable_intervene()->set_action(action);
    command.mutable_intervene()->set_sequence(sequence);
    return rig.execute(jobs, command).reply;
  }

  std::uint64_t release_all(const std::string& selector) {
    std::uint64_t released = 0;
    pb::Command command;
    *command.mutable_intervene()->mutable_selector() = parse_selector(selector);
    do {
      const pb::Reply reply = rig.execute(jobs, command).reply;
      released += reply.released();
      command.mutable_intervene()->set_after(reply.peek_after());
    } while (command.intervene().after() != 0);
    return released;
  }

  EngineRig rig;
};

TEST_F(OnCall, ALeaseNamesItsHolderUntilARestart) {
  open();
  const Sequence sequence = put("a");
  rig.receive(jobs, {.visibility = 1s, .holder = "10.0.0.1 first"});
  rig.wait(2s);
  const Instant received_at = rig.now();
  const Received second = rig.receive(jobs, {.holder = "10.0.0.2 second"}).at(0);
  rig.wait(1s);
  rig.change_visibility(jobs, second, 100s);

  const pb::Wait wait = why(sequence).at(0);
  EXPECT_EQ(wait.reason(), pb::Wait::IN_FLIGHT);
  EXPECT_EQ(wait.holder(), "10.0.0.2 second");
  EXPECT_EQ(from_millis(wait.since()), received_at);
  EXPECT_EQ(from_millis(wait.until()), rig.now() + 100s);
  rig.restart();
  EXPECT_EQ(why(sequence).at(0).holder(), "");
  EXPECT_EQ(why(sequence).at(0).since(), 0);
}

TEST_F(OnCall, HoldersCostMemoryOnlyWhileTheirLeasesLast) {
  open();
  for (int count = 0; count < 4; ++count) put("a");
  put("purged");
  const std::uint64_t waiting = rig.memory().index.used();
  const Asking asking{.limit = 10, .visibility = 10s, .holder = "10.0.0.1 a-key-with-a-long-name"};
  const std::vector<Received> leased = rig.receive(jobs, asking);
  EXPECT_GT(rig.memory().index.used(), waiting);
  rig.give_back(jobs, leased.at(0));
  intervene(pb::Intervene::RELEASE, leased.at(1).sequence);
  rig.wait(10s);
  EXPECT_EQ(rig.memory().index.used(), waiting);

  rig.remove(jobs, rig.receive(jobs, asking).at(0));
  rig.purge(jobs);
  rig.wait(1s);
  EXPECT_EQ(rig.memory().index.used(), 0U);
}

TEST_F(OnCall, EveryRuleThatHoldsAMessageIsNamedWithItsLevel) {
  open();
  put("free/acme/1");
  const Sequence held = put("free/acme/1");
  put_rule("free/", [](pb::Rule& rule) { rule.set_in_flight_max(1); });
  put_rule("free/a*", [](pb::Rule& rule) { rule.set_receives_per_second_max(0.01); });
  rig.receive(jobs);
  put_rule("free/acme/1", [](pb::Rule& rule) { rule.set_paused(true); });
  EXPECT_THAT(reasons(held), ElementsAre("IN_FLIGHT_CAP by free/ at free/", "RATE_CAP by free/a* at free/acme/",
                                         "PAUSED by free/acme/1 at free/acme/1"));
}

TEST_F(OnCall, AFifoMessageIsBehindTheFirstOfItsGroup) {
  open(EngineRig::fifo());
  const Sequence first = put("a");
  const Sequence second = put("a");
  const Sequence third = put("a");
  EXPECT_THAT(reasons(third), ElementsAre("BEHIND", "NO_CONSUMER"));
  EXPECT_EQ(why(third).at(0).behind(), first);
  rig.remove(jobs, rig.receive(jobs).at(0));
  EXPECT_THAT(reasons(second), ElementsAre("TURN"));
  rig.receive(jobs);
  EXPECT_THAT(reasons(third), ElementsAre("BEHIND"));
  EXPECT_EQ(why(third).at(0).behind(), second);
}

TEST_F(OnCall, OnlyAPollThatMatchesCountsAsAConsumer) {
  open();
  const Sequence sequence = put("eu/acme");
  EXPECT_TRUE(why(sequence).at(0).never_polled());
  for (const char* selector : {"", "eu/acme", "e*", "*"}) {
    put_rule("eu/acme", [](pb::Rule& rule) { rule.set_paused(true); });
    rig.receive(jobs, {selector});
    const Instant polled_at = rig.now();
    rig.set_rule(jobs, "eu/acme", std::nullopt);
    EXPECT_THAT(reasons(sequence), ElementsAre("TURN")) << selector;
    rig.wait(60s);
    rig.receive(jobs, {"us/*"});
    rig.receive(jobs, {"eu/acm"});
    EXPECT_THAT(reasons(sequence), ElementsAre("NO_CONSUMER")) << selector;
    EXPECT_EQ(from_millis(why(sequence).at(0).since()), polled_at) << selector;
  }
}

TEST_F(OnCall, ManySelectorsTakeBoundedMemoryAndNeverOverstateTheWait) {
  open();
  rig.receive(jobs, {"mine"});
  const Sequence sequence = put("mine");
  for (std::size_t reply = 0; reply < 3 * RecentPolls::selectors_kept; ++reply)
    rig.receive(jobs, {std::to_string(reply)});
  EXPECT_LT(rig.memory().index.used(), 300'000U);
  EXPECT_THAT(reasons(sequence), ElementsAre("TURN"));
}

TEST_F(OnCall, ALowerPriorityAndSpentReceivesAreSaid) {
  pb::Settings settings = EngineRig::standard();
  settings.mutable_dead_letter()->set_queue_name("2");
  settings.mutable_dead_letter()->set_receives_max(1);
  open(settings);
  rig.set_queue(2, EngineRig::standard());
  const Sequence spent = put("paid/1");
  rig.receive(jobs, {.visibility = 1s});
  rig.wait(1s);
  put_rule("paid/", [](pb::Rule& rule) { rule.set_priority(1); });
  EXPECT_THAT(reasons(put("free/1")), ElementsAre("OUTRANKED at free/"));
  EXPECT_THAT(reasons(spent), ElementsAre("SPENT"));
}

TEST_F(OnCall, ASummaryCountsEveryReadyMessageAndNamesOnlySomeRules) {
  open();
  for (int tenant = 0; tenant < 1000; ++tenant) put("t" + std::to_string(tenant));
  put("t999");
  for (int tenant = 0; tenant < 30; ++tenant)
    put_rule("t" + std::to_string(tenant), [](pb::Rule& rule) { rule.set_paused(true); });

  const Waits waits = summary();
  EXPECT_THAT(waits, SizeIs(rules_in_a_summary_max + 2));
  std::map<pb::Wait::Reason, std::uint64_t> messages;
  for (const pb::Wait& wait : waits) {
    messages[wait.reason()] += wait.messages();
    if (wait.reason() != pb::Wait::NO_CONSUMER) continue;
    EXPECT_EQ(wait.channel(), "t999");
  }
  EXPECT_THAT(messages, ElementsAre(std::pair(pb::Wait::PAUSED, 30), std::pair(pb::Wait::NO_CONSUMER, 971)));
}

TEST_F(OnCall, AReleaseSkipsTheRetryDelayAndSurvivesCleaningAndARestart) {
  pb::Settings settings = EngineRig::standard();
  settings.set_retry_delay_seconds_min(60);
  settings.set_retry_delay_seconds_max(60);
  open(settings);
  const Sequence backing_off = put("backing-off");
  rig.change_visibility(jobs, rig.receive(jobs).at(0), 0s);
  const Sequence leased = put("leased");
  const Received lease = rig.receive(jobs).at(0);
  const Sequence delayed = put("delayed", 900s);
  EXPECT_THAT(reasons(backing_off), ElementsAre("RETRY_DELAY"));
  EXPECT_THAT(reasons(delayed), ElementsAre("DELAYED"));

  for (const Sequence sequence : {backing_off, leased, delayed}) {
    EXPECT_EQ(intervene(pb::Intervene::RELEASE, sequence).released(), 1U);
    EXPECT_EQ(intervene(pb::Intervene::RELEASE, sequence).released(), 0U);
  }
  EXPECT_EQ(rig.change_visibility(jobs, lease, 60s, pb::LIVE_LEASE), pb::RECEIPT_EXPIRED);
  rig.restart();
  EXPECT_EQ(rig.count(jobs).ready(), 3U);
  rig.clean_oldest_segment();
  rig.restart();
  EXPECT_EQ(rig.count(jobs).ready(), 3U);
}

TEST_F(OnCall, ReleasingChannelsLeavesTheOthers) {
  open();
  for (int count = 0; count < 2500; ++count) {
    put("eu/" + std::to_string(count % 2), 900s);
    put("us/1", 900s);
  }
  EXPECT_EQ(release_all("eu/0"), 1250U);
  EXPECT_EQ(release_all("eu/*"), 1250U);
  EXPECT_EQ(rig.count(jobs, "eu/*").ready(), 2500U);
  EXPECT_EQ(rig.count(jobs, "us/1").delayed(), 2500U);
}

TEST_F(OnCall, RemovingALeasedMessageFreesItsGroupAndCountsNoDelete) {
  open(EngineRig::fifo());
  const Sequence first = put("a");
  const Sequence second = put("a");
  const Received lease = rig.receive(jobs).at(0);
  EXPECT_THAT(rig.receive(jobs), IsEmpty());
  EXPECT_EQ(intervene(pb::Intervene::REMOVE, first).results(0).outcome(), pb::OK);
  EXPECT_EQ(intervene(pb::Intervene::REMOVE, first).results(0).outcome(), pb::MESSAGE_GONE);
  EXPECT_EQ(rig.remove(jobs, lease), pb::OK);
  EXPECT_EQ(rig.count(jobs).deleted(), 0U);
  rig.restart();
  EXPECT_EQ(rig.receive(jobs).at(0).sequence, second);
}

}  // namespace
}  // namespace sluice
