// A change to many channels or messages takes effect at once, and costs its command only a few steps.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/rig.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr QueueId crowded = 1;

std::string numbered(std::uint64_t number) { return fmt::format("c{:04}", number); }

pb::Rule pausing() {
  pb::Rule rule;
  rule.set_paused(true);
  return rule;
}

// 5,000 channels of one message each, the last by name sent first. Chores are done only by `wait`.
class LargeChange : public testing::Test {
 protected:
  static constexpr int channels = 5000;

  void fill(const pb::Settings& settings) {
    rig.set_queue(crowded, settings);
    for (int number = channels; number-- > 0;) rig.send(crowded, numbered(number), numbered(number));
    rig.steps_before_a_command = 0;
  }

  const Partition& partition() { return *rig.engine().state().find(partition_id(crowded, 0)); }

  EngineRig rig;
};

TEST_F(LargeChange, APauseHoldsEveryChannelBeforeItHasVisitedThem) {
  fill(EngineRig::standard());
  rig.set_rule(crowded, "*", pausing());
  EXPECT_GT(partition().scheduler.ready_channels(), 4000U);
  EXPECT_THAT(rig.receive(crowded), IsEmpty());
  EXPECT_THAT(rig.receive(crowded, {"c4999"}), IsEmpty());
  rig.wait(0s);
  EXPECT_EQ(partition().scheduler.ready_channels(), 0U);

  rig.set_rule(crowded, "*", std::nullopt);
  EXPECT_LT(partition().scheduler.ready_channels(), 1000U);
  EXPECT_THAT(texts_of(rig.receive(crowded, {"c4999"})), ElementsAre("c4999"));
  EXPECT_EQ(rig.receive(crowded, {"c3*"}).size(), 1U);
  rig.wait(0s);
  EXPECT_EQ(partition().scheduler.ready_channels(), channels - 2U);
}

TEST_F(LargeChange, ANewPolicyOrdersTheChannelsByTheirOldestMessage) {
  pb::Settings settings = EngineRig::fifo();
  settings.set_scheduling(pb::Settings::RANDOM);
  fill(settings);
  rig.set_queue(crowded, EngineRig::fifo());
  EXPECT_TRUE(partition().has_chores());
  rig.send(crowded, "a", "later");
  rig.wait(0s);
  EXPECT_THAT(texts_of(rig.receive(crowded, {.limit = 3})), ElementsAre("c4999", "c4998", "c4997"));
}

TEST_F(LargeChange, APurgeSparesWhatIsSentWhileItIsUnderWay) {
  fill(EngineRig::standard());
  const Received leased = rig.receive(crowded, {"c4000"}).at(0);
  rig.purge(crowded, "*");
  EXPECT_TRUE(partition().purging());
  EXPECT_EQ(rig.change_visibility(crowded, leased, 0s), pb::MESSAGE_GONE);
  rig.send(crowded, "c4999", "fresh");
  EXPECT_THAT(texts_of(rig.receive(crowded, {"c4999", 10, 0s})), ElementsAre("fresh"));
  rig.clean_oldest_segment();
  rig.wait(0s);
  EXPECT_EQ(rig.count(crowded).ready(), 1U);
  rig.restart();
  EXPECT_THAT(texts_of(rig.receive(crowded, {.limit = 10})), ElementsAre("fresh"));
}

TEST_F(LargeChange, ACountOfAPrefixResumesWhereItStopped) {
  fill(EngineRig::standard());
  pb::Command command;
  *command.mutable_count()->mutable_selector() = parse_selector("*");
  command.mutable_count()->set_in_steps(true);
  std::vector<std::uint64_t> steps;
  do {
    const pb::Reply reply = rig.execute(crowded, command).reply;
    steps.push_back(reply.counts(0).ready());
    command.mutable_count()->set_from(reply.next_channel());
  } while (!command.count().from().empty());
  EXPECT_THAT(steps, ElementsAre(2000, 2000, 1000));
}

TEST_F(LargeChange, ALongerDelayHoldsMessagesThatItHasNotReached) {
  pb::Settings settings = EngineRig::fifo();
  settings.set_delay_seconds(10);
  fill(settings);
  settings.set_delay_seconds(60);
  rig.set_queue(crowded, settings);
  EXPECT_TRUE(partition().has_chores());
  rig.clean_oldest_segment();
  rig.wait(59s);
  EXPECT_EQ(rig.count(crowded).delayed(), channels + 0U);
  rig.restart();
  EXPECT_EQ(rig.count(crowded).delayed(), channels + 0U);
  rig.wait(1s);
  EXPECT_EQ(rig.count(crowded).ready(), channels + 0U);
}

TEST_F(LargeChange, TheLastOfSeveralDelaysWins) {
  pb::Settings settings = EngineRig::fifo();
  settings.set_delay_seconds(100);
  fill(settings);
  for (const std::uint32_t seconds : {900, 50, 20}) {
    settings.set_delay_seconds(seconds);
    rig.set_queue(crowded, settings);
  }
  rig.wait(0s);
  rig.wait(19s);
  EXPECT_EQ(rig.count(crowded).ready(), 0U);
  rig.wait(1s);
  EXPECT_EQ(rig.count(crowded).ready(), channels + 0U);
}

// One engine does its chores at once, and the other a few at a time. No client may be able to tell them apart.
class TwinEngines {
 public:
  explicit TwinEngines(std::uint64_t seed) : random_(seed) {
    both([&](EngineRig& rig) { rig.set_queue(crowded, settings_); });
  }

  // Returns whether the slow engine had chores left.
  bool step() {
    slow_.steps_before_a_command = static_cast<int>(random_.below(4));
    const std::uint64_t roll = random_.below(100);
    if (roll < 10) {
      refill();
    } else if (roll < 60) {
      receive();
    } else if (roll < 80) {
      change_rule();
    } else if (roll < 88) {
      const std::string selector = any_selector();
      both([&](EngineRig& rig) { rig.purge(crowded, selector); });
    } else if (roll < 93) {
      settings_.set_scheduling(static_cast<pb::Settings::Scheduling>(random_.below(3)));
      both([&](EngineRig& rig) { rig.set_queue(crowded, settings_); });
    } else if (roll < 96) {
      slow_.clean_oldest_segment();
    } else {
      if (roll == 99) slow_.restart();
      compare_at_rest();
    }
    quick_.wait(0s);
    return slow_.engine().next_deadline() <= slow_.now();
  }

 private:
  static constexpr int channels = 400;

  template <class Act>
  void both(Act act) {
    act(quick_);
    act(slow_);
  }

  std::string any_selector() {
    const std::string name = numbered(random_.below(channels));
    const std::array<std::string, 6> choices{"", "*", "c*", name.substr(0, 3) + "*", name.substr(0, 4) + "*", name};
    return choices.at(random_.below(choices.size()));
  }

  void refill() {
    for (int number = 0; number < channels; ++number) {
      const std::string text = std::to_string(++sends_);
      both([&](EngineRig& rig) { rig.send(crowded, numbered(number), text); });
    }
  }

  void change_rule() {
    std::optional<pb::Rule> rule;
    if (const std::uint64_t kind = random_.below(5); kind < 2) rule = pausing();
    if (rule && random_.below(2) == 0) {
      rule->clear_paused();
      rule->set_in_flight_max(1);
    }
    const std::string selector = any_selector();
    if (!selector.empty()) both([&](EngineRig& rig) { rig.set_rule(crowded, selector, rule); });
  }

  // The slow engine chooses the channel, since their schedulers need not agree.
  void receive() {
    std::string selector = random_.below(2) == 0 ? any_selector() : numbered(random_.below(channels));
    const std::vector<Received> received = slow_.receive(crowded, {selector});
    if (!received.empty()) selector = received[0].channel;
    if (parse_selector(selector).kind() != Selector::EXACT) return;
    EXPECT_EQ(texts_of(quick_.receive(crowded, {selector})), texts_of(received));
  }

  void compare_at_rest() {
    both([&](EngineRig& rig) { rig.wait(11s); });
    const auto figures = [](EngineRig& rig) {
      const pb::Counts counts = rig.count(crowded);
      const Partition& partition = *rig.engine().state().find(partition_id(crowded, 0));
      return std::tuple(counts.ready(), counts.in_flight(), counts.bytes(), counts.channels(),
                        counts.oldest_ready_sent_at(), partition.scheduler.ready_channels(),
                        partition.index_charge->bytes());
    };
    EXPECT_EQ(figures(slow_), figures(quick_));
  }

  Random random_;
  pb::Settings settings_ = EngineRig::fifo();
  EngineRig quick_;
  EngineRig slow_;
  int sends_ = 0;
};

TEST(LargeChanges, AnswerAlikeHoweverFarTheirChoresHaveCome) {
  int steps_with_chores = 0;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    TwinEngines twins(seed);
    for (int step = 0; step < 150; ++step) {
      steps_with_chores += twins.step();
      ASSERT_FALSE(HasFailure()) << "seed " << seed << ", step " << step;
    }
  }
  EXPECT_GT(steps_with_chores, 300);
}

}  // namespace
}  // namespace sluice
