#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "engine/index/channel.h"
#include "engine/index/expiring_map.h"
#include "engine/scheduler/rate_limiter.h"
#include "engine/scheduler/scheduler.h"
#include "model/selector_map.h"
#include "schema/stored/facts.pb.h"

namespace sluice {

// A channel that has just gained a deliverable message, so that parked polls can be served.
struct Awakened {
  PartitionId partition = 0;
  std::string channel;
};

// What the partitions of one shard have in common.
struct SharedState {
  Random random;
  Usage usage;
  std::vector<Awakened> awakened;
};

// One partition's messages and every index over them. It keeps those consistent, and decides nothing.
class Partition {
 public:
  using Channels = absl::btree_map<std::string_view, std::unique_ptr<Channel>>;
  using Messages = absl::btree_map<Sequence, std::unique_ptr<Message>>;
  using Deadline = std::pair<Instant, Sequence>;

  struct Totals {
    std::uint64_t ready = 0;
    std::uint64_t hidden = 0;
    std::uint64_t delayed = 0;
    std::uint64_t bytes = 0;
  };

  Partition(PartitionId id, SharedState& shared);

  [[nodiscard]] PartitionId id() const { return id_; }

  // Settings and rules come from the catalog. Without them, as during replay, nothing is deliverable.
  [[nodiscard]] bool configured() const { return settings_.has_value(); }
  [[nodiscard]] const pb::Settings& settings() const { return *settings_; }
  void configure(const pb::Settings& settings);
  void set_rule(const Selector& selector, const std::optional<pb::Rule>& rule);
  const pb::Rule& rule_for(std::string_view channel);

  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] const Channels& channels() const { return channels_; }
  [[nodiscard]] Channel* find_channel(std::string_view name) const;
  [[nodiscard]] Channels::iterator first_match(const Selector& selector);

  // Holds purged messages too, until they are swept.
  [[nodiscard]] const Messages& messages() const { return messages_; }
  [[nodiscard]] Message* find(Sequence sequence) const;

  void insert(Sequence sequence, std::string_view channel, const Message& message);
  void erase(Sequence sequence);
  void reschedule(Sequence sequence, Message& message, Instant hidden_until, std::uint32_t receives);
  void relocate(Message& message, BodyPlace body);
  void redelay(Seconds delay, Instant at);

  // Takes effect at once. The memory is freed by sweep_one, a little at a time, so that a large purge stalls nobody.
  void purge(const Selector& selector);
  [[nodiscard]] bool needs_sweeping() const { return !purged_.empty(); }
  void sweep_one();

  // The first lease or delay to end, and the earliest start of retention. Either may name a purged message.
  [[nodiscard]] std::optional<Deadline> first_hidden() const;
  [[nodiscard]] std::optional<Deadline> first_retained() const;
  [[nodiscard]] bool ages_follow_sequences() const { return backdated_.empty(); }

  // Adds the channel to the scheduler or removes it, according to whether it has a deliverable message.
  void update_scheduling(Channel& channel);

  // How many messages the channel's rule allows to be delivered now, up to `wanted`.
  [[nodiscard]] std::size_t allowance(const Channel& channel, std::size_t wanted, Instant now) const;

  Scheduler scheduler;
  RateLimiter rate_limiter;
  Traffic traffic;
  ExpiringMap<Sequence> deduplication;
  ExpiringMap<pb::Attempted> attempts;
  Instant scheduled_at = never;
  bool dropped = false;

 private:
  [[nodiscard]] bool deliverable(const Channel& channel) const;
  [[nodiscard]] Messages::const_iterator locate(Sequence sequence) const;
  Channel& open_channel(std::string_view name);
  void index(Sequence sequence, const Message& message);
  void unindex(Sequence sequence, const Message& message);

  PartitionId id_;
  SharedState& shared_;
  std::optional<pb::Settings> settings_;
  SelectorMap<pb::Rule> rules_;
  Totals totals_;
  Messages messages_;
  mutable std::optional<Messages::const_iterator> last_located_;  // A cache for locate. Never end().
  Channels channels_;
  absl::btree_set<Deadline> hidden_;
  absl::btree_set<Deadline> backdated_;  // Every other message's retention ends in the order of its sequence.
  std::vector<std::unique_ptr<Channel>> purged_;
};

}  // namespace sluice
