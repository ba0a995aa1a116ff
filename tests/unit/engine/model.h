#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "engine/rig.h"
#include "engine/rule_model.h"

namespace sluice {

// What a queue must do, said as plainly as possible: one map of messages, scanned for every question.
class QueueModel {
 public:
  struct Entry {
    std::string channel;
    std::string text;
    Instant sent_at;
    Instant hidden_until;
    std::uint32_t receives = 0;
    bool backing_off = false;

    [[nodiscard]] bool in_flight() const { return hidden_until != Instant{} && receives > 0 && !backing_off; }
    friend bool operator==(const Entry&, const Entry&) = default;
  };

  pb::Settings settings;
  RuleModel rules;
  std::map<Sequence, Entry> messages;
  std::map<std::string, std::pair<Sequence, Instant>> deduplication;

  // A retry delay is partly random, so the model takes it from `actual` if it is within its range.
  void advance(Instant now, const std::map<Sequence, Entry>& actual) {
    std::erase_if(messages,
                  [&](const auto& one) { return one.second.sent_at + Seconds{settings.retention_seconds()} <= now; });
    std::erase_if(deduplication, [&](const auto& one) { return one.second.second <= now; });
    for (auto& [sequence, message] : messages) {
      if (message.in_flight() && message.hidden_until <= now) back_off(message, actual.at(sequence), now);
      if (message.hidden_until > now) continue;
      message.hidden_until = {};
      message.backing_off = false;
    }
  }

  // Whether the rule at every level lets one more message of the channel be delivered.
  [[nodiscard]] bool allows(const std::string& channel) const {
    return std::ranges::all_of(rules.levels_of(channel), [&](const RuleModel::Node& level) {
      const pb::Rule rule = rules.rule_of(level);
      const auto in_flight = sum_under(level, [](const Entry& one) { return one.in_flight(); });
      return !rule.paused() && (!rule.has_in_flight_max() || in_flight < rule.in_flight_max());
    });
  }

  [[nodiscard]] bool has_room(const std::string& channel, const std::string& text) const {
    return std::ranges::all_of(rules.levels_of(channel), [&](const RuleModel::Node& level) {
      const pb::Rule rule = rules.rule_of(level);
      const auto bytes = sum_under(level, [](const Entry& one) { return one.text.size(); });
      return !rule.has_bytes_max() || bytes + text.size() <= rule.bytes_max();
    });
  }

  // The channel's oldest ready message, which on a FIFO queue must be its oldest of all. Those in `taken` were leased
  // by the receive in progress, and stand in nobody's way.
  [[nodiscard]] std::optional<Sequence> next_of(const std::string& channel, const std::vector<Sequence>& taken) const {
    for (const auto& [sequence, message] : messages) {
      if (message.channel != channel || std::find(taken.begin(), taken.end(), sequence) != taken.end()) continue;
      if (message.hidden_until == Instant{}) return sequence;
      if (settings.fifo()) break;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::set<std::string> deliverable(const Selector& selector, const std::vector<Sequence>& taken) const {
    std::set<std::string> channels;
    for (const auto& [sequence, message] : messages) channels.insert(message.channel);
    std::erase_if(channels, [&](const std::string& channel) {
      return !matches(selector, channel) || !next_of(channel, taken) || !allows(channel);
    });
    return channels;
  }

  [[nodiscard]] pb::Outcome check(const Received& receipt, pb::Strictness strictness) const {
    const Entry& message = messages.at(receipt.sequence);
    const bool latest = message.receives == receipt.receipt.receives();
    if (strictness == pb::LATEST_DELIVERY && !latest) return pb::RECEIPT_SUPERSEDED;
    if (strictness == pb::LIVE_LEASE && (!latest || !message.in_flight())) return pb::RECEIPT_EXPIRED;
    return pb::OK;
  }

  [[nodiscard]] pb::Counts count(const Selector& selector) const {
    pb::Counts counts;
    std::set<std::string> channels;
    for (const auto& [sequence, message] : messages) {
      if (!matches(selector, message.channel)) continue;
      const bool ready = message.hidden_until == Instant{};
      counts.set_ready(counts.ready() + ready);
      counts.set_delayed(counts.delayed() + (!ready && !message.in_flight()));
      counts.set_in_flight(counts.in_flight() + message.in_flight());
      counts.set_bytes(counts.bytes() + message.text.size());
      if (!message.channel.empty()) channels.insert(message.channel);
    }
    counts.set_channels(channels.size());
    return counts;
  }

 private:
  void back_off(Entry& message, const Entry& actual, Instant now) const {
    if (!settings.has_retry_delay_seconds_min() || message.receives >= settings.dead_letter().receives_max()) return;
    const Millis longest = Seconds{
        std::min(settings.retry_delay_seconds_min() << (message.receives - 1), settings.retry_delay_seconds_max())};
    const Instant end =
        actual.hidden_until == Instant{} ? std::min(now, message.hidden_until + longest) : actual.hidden_until;
    EXPECT_GE(end, message.hidden_until + longest * 7 / 10);
    EXPECT_LE(end, message.hidden_until + longest);
    message.hidden_until = end;
    message.backing_off = true;
  }

  template <class Measure>
  [[nodiscard]] std::uint64_t sum_under(const RuleModel::Node& level, Measure measure) const {
    std::uint64_t sum = 0;
    for (const auto& [sequence, message] : messages) {
      if (level.is_branch ? message.channel.starts_with(level.name()) : message.channel == level.name())
        sum += measure(message);
    }
    return sum;
  }
};

}  // namespace sluice
