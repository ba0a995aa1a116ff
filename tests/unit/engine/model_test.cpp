// Seeded random histories hold the engine to QueueModel, across restarts and cleaning.

#include "engine/model.h"

#include <array>
#include <set>

#include <gtest/gtest.h>

namespace sluice {
namespace {

constexpr QueueId source_queue = 1;
constexpr QueueId dead_letter_queue = 2;
constexpr std::uint32_t receives_before_dead = 3;

// How often the histories met each case, so that a change to the odds cannot quietly leave one out.
struct Reach {
  int redeliveries = 0;
  int dead_letters = 0;
  int duplicates_after_cleaning_and_restart = 0;
  int ids_accepted_again = 0;
  int held_by_rules = 0;
  int decided_by_priority = 0;
  int throttled = 0;
  int full = 0;
  int restarts_while_backing_off = 0;
};

enum class Names { flat, tree_with_rules };

class History {
 public:
  History(std::uint64_t seed, pb::Settings settings, Names names, Reach& reach)
      : random_(seed), rig_(seed), tree_(names == Names::tree_with_rules), reach_(reach) {
    rig_.set_queue(dead_letter_queue, settings);
    settings.set_retention_seconds(400);
    settings.set_scheduling(one_of({pb::Settings::DEFAULT, pb::Settings::FAIR, pb::Settings::RANDOM}));
    settings.mutable_dead_letter()->set_queue_name(std::to_string(dead_letter_queue));
    settings.mutable_dead_letter()->set_receives_max(receives_before_dead);
    if (tree_) {
      settings.set_channel_separator("/");
      model_.rules.separator = '/';
      settings.set_retry_delay_seconds_min(4);
      settings.set_retry_delay_seconds_max(one_of({5, 60}));
    }
    model_.settings = settings;
    rig_.set_queue(source_queue, settings);
  }

  void step() {
    const std::uint64_t roll = random_.below(100);
    if (tree_ && random_.below(12) == 0) {
      random_.below(12) == 0 ? change_separator() : change_rule();
    } else if (roll < 32) {
      send();
    } else if (roll < 54) {
      receive();
    } else if (roll < 74) {
      settle();
    } else if (roll < 86) {
      rig_.wait(Millis{random_.below(one_of({1000, 20'000, 60'000}))});
    } else if (roll < 87) {
      purge();
    } else if (roll < 91) {
      rig_.roll_segment();
    } else if (roll < 95) {
      clean();
    } else if (roll < 97) {
      rig_.carry_moves(random_.below(2) == 0);
    } else {
      restart();
    }
    rig_.wait(0s);
    const std::map<Sequence, QueueModel::Entry> actual = contents(source_queue);
    model_.advance(rig_.now(), actual);
    ASSERT_TRUE(actual == model_.messages);
    check_counts();
    if (tree_) check_branches();
  }

  // Each message that left has arrived, once, in the order that it left.
  void check_dead_letters() {
    rig_.carry_moves();
    std::vector<std::string> arrived;
    for (const auto& [sequence, message] : contents(dead_letter_queue)) arrived.push_back(message.text);
    ASSERT_EQ(arrived, dead_letters_);
  }

 private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  std::string any_selector() {
    if (!tree_) return one_of({"", "", "", "a", "ab", "b", "absent", "a*", "b*", "*"});
    return one_of({"", "", "", "", "", "", "a", "a/", "a/b/c", "a*", "a/*", "a/b*", "a/b/*", "a/b/c/d/*", "b/*", "*"});
  }

  std::string any_channel() {
    const char* const other = model_.settings.fifo() ? "c" : "";
    if (!tree_) return one_of({other, "a", "ab", "abc", "b"});
    return one_of({other, "a", "a/", "a/b", "a/c", "a/b/c", "a/b/d", "a/b/c/d/", "a/b/c/d/e", "a//", "b/a", "b/b"});
  }

  void change_rule() {
    const std::string selector =
        one_of({"*", "a", "a*", "a/", "a/", "a/*", "a/*", "a/b", "a/b*", "a/b/", "a/b/*", "a/b/c/d/", "b/", "b/a"});
    pb::Rule rule;
    if (random_.below(8) == 0) rule.set_paused(true);
    if (random_.below(2) == 0) rule.set_in_flight_max(1 + random_.below(3));
    if (random_.below(2) == 0) rule.set_priority(random_.below(3));
    if (random_.below(4) == 0) rule.set_weight(5);
    if (random_.below(4) == 0) rule.set_sends_per_second_max(RuleModel::sends_per_second);
    if (random_.below(8) == 0) rule.set_bytes_max(60);
    const bool removes = random_.below(3) == 0;
    rig_.set_rule(source_queue, selector, removes ? std::nullopt : std::optional(rule));
    model_.rules.by_selector[selector] = rule;
    if (removes) model_.rules.by_selector.erase(selector);
  }

  void change_separator() {
    const std::string separator = one_of({"/", "/", "/", "b", ""});
    model_.rules.separator = separator[0];
    model_.settings.set_channel_separator(separator);
    model_.settings.set_scheduling(one_of({pb::Settings::DEFAULT, pb::Settings::FAIR, pb::Settings::RANDOM}));
    rig_.set_queue(source_queue, model_.settings);
  }

  void send() {
    const bool fifo = model_.settings.fifo();
    const std::string channel = any_channel();
    const std::string text = "message " + std::to_string(++sends_);
    const Seconds delay{one_of({0, 0, 0, 5})};
    const std::string id = fifo ? std::to_string(random_.below(150)) : "";
    const pb::Result result = rig_.send(source_queue, channel, text, delay, id);
    const Sequence sequence = result.sequence();
    if (model_.deduplication.contains(id)) {
      ASSERT_EQ(sequence, model_.deduplication.at(id).first);
      reach_.duplicates_after_cleaning_and_restart += sequence <= cleaned_then_restarted_through_;
      return;
    }
    const bool throttled = !model_.rules.may_send(channel, rig_.now());
    const bool full = !throttled && !model_.has_room(channel, text);
    ASSERT_EQ(result.outcome(), throttled ? pb::THROTTLED : full ? pb::CHANNEL_FULL : pb::OK);
    reach_.throttled += throttled;
    reach_.full += full;
    if (throttled || full) return;
    model_.rules.note_send(channel, rig_.now());
    ASSERT_GT(sequence, std::exchange(highest_, sequence));
    model_.messages[sequence] = {channel, text, rig_.now(), rig_.now() + delay};
    if (!fifo) return;
    model_.deduplication[id] = {sequence, rig_.now() + 5min};
    reach_.ids_accepted_again += !used_ids_.insert(id).second;
  }

  void receive() {
    const Asking asking{any_selector(), one_of({1U, 1U, 3U, 10U}), Seconds{one_of({0, 3, 30})}};
    const Selector selector = parse_selector(asking.selector);
    const std::vector<Received> received = rig_.receive(source_queue, asking);
    note_dead_letters(selector);

    std::vector<Sequence> taken;
    for (const Received& message : received) {
      ASSERT_TRUE(matches(selector, message.channel));
      ASSERT_TRUE(asking.selector.empty() || message.channel == received.front().channel);
      ASSERT_EQ(model_.next_of(message.channel, taken), message.sequence);
      ASSERT_TRUE(model_.allows(message.channel));
      if (taken.empty() || asking.selector.empty())
        check_priority(message.channel, model_.deliverable(selector, taken));
      QueueModel::Entry& entry = model_.messages.at(message.sequence);
      ASSERT_EQ(message.text, entry.text);
      ASSERT_LT(entry.receives, receives_before_dead);
      entry.hidden_until = rig_.now() + *asking.visibility;
      ASSERT_EQ(message.receipt.receives(), ++entry.receives);
      reach_.redeliveries += entry.receives > 1;
      taken.push_back(message.sequence);
      receipts_.push_back(message);
    }
    ASSERT_LE(received.size(), asking.limit);
    if (received.size() == asking.limit) return;
    const bool one_channel = !asking.selector.empty() && !received.empty();
    const Selector rest = one_channel ? exact_selector(received.front().channel) : selector;
    ASSERT_TRUE(model_.deliverable(rest, taken).empty());
    reach_.held_by_rules += !model_.settings.fifo() && model_.count(rest).ready() != 0;
  }

  void check_priority(const std::string& picked, const std::set<std::string>& deliverable) {
    for (const std::string& other : deliverable) {
      ASSERT_FALSE(model_.rules.outranks(other, picked)) << other << " before " << picked;
      reach_.decided_by_priority += model_.rules.outranks(picked, other);
    }
  }

  void note_dead_letters(const Selector& selector) {
    for (const auto& [target, stream] : rig_.engine().state().moves.outbound()) {
      for (const auto& [number, leaving] : stream.unsettled) {
        const auto entry = model_.messages.extract(leaving.sequence);
        if (!entry) continue;
        ASSERT_TRUE(matches(selector, entry.mapped().channel));
        ASSERT_EQ(entry.mapped().receives, receives_before_dead);
        ASSERT_EQ(entry.mapped().hidden_until, Instant{});
        dead_letters_.push_back(entry.mapped().text);
        ++reach_.dead_letters;
      }
    }
  }

  void settle() {
    if (receipts_.empty()) return;
    const Received& receipt =
        receipts_[receipts_.size() - 1 - random_.below(std::min<std::size_t>(receipts_.size(), 8))];
    const pb::Strictness strictness = one_of({pb::ANY_DELIVERY, pb::LATEST_DELIVERY, pb::LIVE_LEASE});
    const bool removes = random_.below(3) != 0;
    const Seconds visibility{one_of({0, 10})};
    const pb::Outcome outcome = removes ? rig_.remove(source_queue, receipt, strictness)
                                        : rig_.change_visibility(source_queue, receipt, visibility, strictness);
    if (!model_.messages.contains(receipt.sequence)) {
      const bool lapsed = strictness == pb::LIVE_LEASE && from_millis(receipt.receipt.first_lease_end()) <= rig_.now();
      ASSERT_EQ(outcome, !removes ? pb::MESSAGE_GONE : lapsed ? pb::RECEIPT_EXPIRED : pb::OK);
      return;
    }
    ASSERT_EQ(outcome, model_.check(receipt, strictness));
    if (outcome != pb::OK) return;
    QueueModel::Entry& entry = model_.messages.at(receipt.sequence);
    if (!removes && visibility == 0s && !entry.in_flight()) return;
    entry.hidden_until = rig_.now() + visibility;
    entry.backing_off = false;
    if (strictness == pb::LATEST_DELIVERY) {
      entry.hidden_until = std::min(entry.hidden_until, entry.sent_at + Seconds{model_.settings.retention_seconds()});
    }
    if (removes) model_.messages.erase(receipt.sequence);
  }

  void purge() {
    const std::string selector = any_selector();
    rig_.purge(source_queue, selector);
    std::erase_if(model_.messages,
                  [&](const auto& one) { return matches(parse_selector(selector), one.second.channel); });
    if (selector.empty()) model_.deduplication.clear();
  }

  void clean() {
    if (rig_.segment_count() == 1) cleaned_through_ = highest_;
    rig_.clean_oldest_segment();
  }

  void restart() {
    cleaned_then_restarted_through_ = cleaned_through_;
    const std::string before = everything();
    rig_.restart();
    ASSERT_EQ(everything(), before);
    model_.rules.forget_sends();
    reach_.restarts_while_backing_off +=
        std::ranges::any_of(model_.messages, [](const auto& one) { return one.second.backing_off; });
  }

  // Each branch counts what lies under it, and none outlives its last channel.
  void check_branches() {
    const Partition* partition = rig_.engine().state().find(partition_id(source_queue, 0));
    for (const RuleModel::Node& level : model_.rules.levels_of(any_channel())) {
      if (!level.is_branch) continue;
      const pb::Counts expected = model_.count(parse_selector(level.name() + '*'));
      const auto* branch = static_cast<const Branch*>(partition->find_contender(level.name(), true));
      ASSERT_EQ(branch ? branch->channels : 0, expected.channels());
      ASSERT_EQ(branch != nullptr, expected.channels() != 0);
      if (!branch) continue;
      const Totals& totals = branch->totals;
      ASSERT_EQ((std::array{totals.ready, totals.in_flight(), totals.delayed, totals.bytes}),
                (std::array{expected.ready(), expected.in_flight(), expected.delayed(), expected.bytes()}));
    }
  }

  void check_counts() {
    const std::string text = any_selector();
    const Selector selector = parse_selector(text);
    pb::Counts expected = model_.count(selector);
    rig_.engine().state().moves.for_each_leaving(partition_id(source_queue, 0), [&](const OutgoingMove& leaving) {
      expected.set_in_flight(expected.in_flight() + matches(selector, leaving.channel));
      expected.set_bytes(expected.bytes() + (matches(selector, leaving.channel) ? leaving.message.size : 0));
    });
    const auto figures = [](const pb::Counts& of) {
      return std::array{of.ready(), of.in_flight(), of.delayed(), of.bytes(), of.channels()};
    };
    ASSERT_EQ(figures(rig_.count(source_queue, text)), figures(expected));
  }

  std::map<Sequence, QueueModel::Entry> contents(QueueId queue) {
    std::map<Sequence, QueueModel::Entry> found;
    const Partition* partition = rig_.engine().state().find(partition_id(queue, 0));
    if (!partition) return found;
    for (const auto& [sequence, message] : partition->messages()) {
      found[sequence] = {message->channel->name, rig_.body_at(message->body), message->retained_from,
                         message->hidden_until,  message->receives,           message->backing_off};
    }
    return found;
  }

  // Every logged detail of the state, beyond what the model covers.
  std::string everything() {
    const State& state = rig_.engine().state();
    pb::Facts facts;
    for (const auto& [id, partition] : state.partitions) {
      for (const auto& [sequence, message] : partition->messages()) {
        describe(*facts.add_facts()->mutable_stored(), sequence, message->channel->name, *message);
      }
    }
    state.moves.for_each_leaving(partition_id(source_queue, 0), [&](const OutgoingMove& leaving) {
      pb::Stored& stored = *facts.add_facts()->mutable_stored();
      describe(stored, leaving.sequence, leaving.channel, leaving.message);
      *stored.mutable_move() = leaving.move;
    });
    return facts.SerializeAsString() + std::to_string(state.last_sequence) + " " +
           std::to_string(state.shared.usage.live_bytes());
  }

  Random random_;
  EngineRig rig_;
  bool tree_;
  Reach& reach_;
  QueueModel model_;
  std::set<std::string> used_ids_;
  std::vector<Received> receipts_;
  std::vector<std::string> dead_letters_;
  Sequence highest_ = 0;
  Sequence cleaned_through_ = 0;  // The first segment of every send up to this one is gone.
  Sequence cleaned_then_restarted_through_ = 0;
  int sends_ = 0;
};

void run_histories(const pb::Settings& settings, Names names, Reach& reach) {
  for (std::uint64_t seed = 1; seed <= (names == Names::flat ? 30 : 15); ++seed) {
    History history(seed, settings, names, reach);
    for (int step = 0; step < 600; ++step) {
      history.step();
      ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << ", step " << step;
    }
    ASSERT_NO_FATAL_FAILURE(history.check_dead_letters()) << "seed " << seed;
  }
  EXPECT_GT(reach.redeliveries, names == Names::flat ? 1000 : 250);
  EXPECT_GT(reach.dead_letters, names == Names::flat ? 100 : 25);
}

TEST(Model, AStandardQueueFollowsItAndReplaysToTheSameState) {
  Reach reach;
  run_histories(EngineRig::standard(), Names::flat, reach);
}

TEST(Model, AFifoQueueKeepsOrderAndDeduplicatesAcrossLapsesDeadLettersRestartsAndCleaning) {
  Reach reach;
  run_histories(EngineRig::fifo(), Names::flat, reach);
  EXPECT_GT(reach.duplicates_after_cleaning_and_restart, 50);
  EXPECT_GT(reach.ids_accepted_again, 100);
}

TEST(Model, ATreeObeysTheRuleAtEveryLevelAndBacksOffAcrossChangesAndRestarts) {
  Reach reach;
  run_histories(EngineRig::standard(), Names::tree_with_rules, reach);
  run_histories(EngineRig::fifo(), Names::tree_with_rules, reach);
  EXPECT_GT(reach.held_by_rules, 150);
  EXPECT_GT(reach.decided_by_priority, 150);
  EXPECT_GT(reach.throttled, 50);
  EXPECT_GT(reach.full, 50);
  EXPECT_GT(reach.restarts_while_backing_off, 50);
}

}  // namespace
}  // namespace sluice
