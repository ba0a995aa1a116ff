#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/rig.h"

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

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  pb::Settings settings;
  std::map<Sequence, Entry> messages;
  std::map<std::string, std::pair<Sequence, Instant>> deduplication;

  void advance(Instant now) {
    std::erase_if(messages,
                  [&](const auto& one) { return one.second.sent_at + Seconds{settings.retention_seconds()} <= now; });
    std::erase_if(deduplication, [&](const auto& one) { return one.second.second <= now; });
    for (auto& [sequence, message] : messages) {
      if (message.hidden_until <= now) message.hidden_until = {};
    }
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

  [[nodiscard]] bool has_deliverable(const Selector& selector, const std::vector<Sequence>& taken) const {
    return std::any_of(messages.begin(), messages.end(), [&](const auto& one) {
      return matches(selector, one.second.channel) && next_of(one.second.channel, taken) == one.first;
    });
  }

  [[nodiscard]] pb::Outcome check(const Received& receipt, pb::Strictness strictness) const {
    const Entry& message = messages.at(receipt.sequence);
    const bool latest = message.receives == receipt.receipt.receives();
    if (strictness == pb::LATEST_DELIVERY && !latest) return pb::RECEIPT_SUPERSEDED;
    if (strictness == pb::LIVE_LEASE && (!latest || message.hidden_until == Instant{})) return pb::RECEIPT_EXPIRED;
    return pb::OK;
  }

  [[nodiscard]] pb::Counts count(const Selector& selector) const {
    pb::Counts counts;
    std::set<std::string> channels;
    for (const auto& [sequence, message] : messages) {
      if (!matches(selector, message.channel)) continue;
      const bool ready = message.hidden_until == Instant{};
      counts.set_ready(counts.ready() + ready);
      counts.set_delayed(counts.delayed() + (!ready && message.receives == 0));
      counts.set_in_flight(counts.in_flight() + (!ready && message.receives > 0));
      counts.set_bytes(counts.bytes() + message.text.size());
      if (!message.channel.empty()) channels.insert(message.channel);
    }
    counts.set_channels(channels.size());
    return counts;
  }
};

}  // namespace sluice
