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
};

class History {
 public:
  History(std::uint64_t seed, pb::Settings settings, Reach& reach) : random_(seed), rig_(seed), reach_(reach) {
    rig_.set_queue(dead_letter_queue, settings);
    settings.set_retention_seconds(400);
    settings.set_scheduling(one_of({pb::Settings::DEFAULT, pb::Settings::FAIR, pb::Settings::RANDOM}));
    settings.mutable_dead_letter()->set_queue_name(std::to_string(dead_letter_queue));
    settings.mutable_dead_letter()->set_receives_max(receives_before_dead);
    model_.settings = settings;
    rig_.set_queue(source_queue, settings);
  }

  void step() {
    const std::uint64_t roll = random_.below(100);
    if (roll < 32) {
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
    model_.advance(rig_.now());
    ASSERT_TRUE(contents(source_queue) == model_.messages);
    check_counts();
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

  std::string any_selector() { return one_of({"", "", "", "a", "ab", "b", "absent", "a*", "b*", "*"}); }

  void send() {
    const bool fifo = model_.settings.fifo();
    const std::string channel = one_of({fifo ? "c" : "", "a", "ab", "abc", "b"});
    const std::string text = "message " + std::to_string(++sends_);
    const Seconds delay{one_of({0, 0, 0, 5})};
    const std::string id = fifo ? std::to_string(random_.below(150)) : "";
    const Sequence sequence = rig_.send(source_queue, channel, text, delay, id).sequence();
    if (model_.deduplication.contains(id)) {
      ASSERT_EQ(sequence, model_.deduplication.at(id).first);
      reach_.duplicates_after_cleaning_and_restart += sequence <= cleaned_then_restarted_through_;
      return;
    }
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
    ASSERT_FALSE(model_.has_deliverable(one_channel ? exact_selector(received.front().channel) : selector, taken));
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
    entry.hidden_until = rig_.now() + visibility;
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
                         message->hidden_until, message->receives};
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

void run_histories(const pb::Settings& settings, Reach& reach) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    History history(seed, settings, reach);
    for (int step = 0; step < 600; ++step) {
      history.step();
      ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << ", step " << step;
    }
    ASSERT_NO_FATAL_FAILURE(history.check_dead_letters()) << "seed " << seed;
  }
  EXPECT_GT(reach.redeliveries, 1000);
  EXPECT_GT(reach.dead_letters, 100);
}

TEST(Model, AStandardQueueFollowsItAndReplaysToTheSameState) {
  Reach reach;
  run_histories(EngineRig::standard(), reach);
}

TEST(Model, AFifoQueueKeepsOrderAndDeduplicatesAcrossLapsesDeadLettersRestartsAndCleaning) {
  Reach reach;
  run_histories(EngineRig::fifo(), reach);
  EXPECT_GT(reach.duplicates_after_cleaning_and_restart, 50);
  EXPECT_GT(reach.ids_accepted_again, 100);
}

}  // namespace
}  // namespace sluice
