#pragma once

#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include "base/memory_budget.h"
#include "engine/index/branches.h"
#include "engine/index/channel.h"
#include "engine/index/expiring_map.h"
#include "engine/index/lease_holders.h"
#include "engine/index/memory_costs.h"
#include "engine/index/redelays.h"
#include "engine/index/relay.h"
#include "engine/index/reviews.h"
#include "engine/scheduler/rate_limiter.h"
#include "engine/scheduler/scheduler.h"
#include "model/channel_tree.h"
#include "schema/stored/facts.pb.h"

namespace sluice {

// A channel that has just gained a deliverable message, or a branch whose rule has just stopped holding one back.
// Parked polls can then be served.
struct Awakened {
  PartitionId partition = 0;
  std::string name;
  bool is_branch = false;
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

  Partition(PartitionId id, SharedState& shared);

  [[nodiscard]] PartitionId id() const { return id_; }

  // Settings and rules come from the catalog. Without them, as during replay, nothing is deliverable.
  [[nodiscard]] bool configured() const { return settings_.has_value(); }
  [[nodiscard]] const pb::Settings& settings() const { return *settings_; }
  void configure(const pb::Settings& settings);
  void set_rule(const Selector& selector, const std::optional<pb::Rule>& rule);
  [[nodiscard]] bool has_rules() const { return !rules_.empty(); }
  [[nodiscard]] const pb::Rule& rule_for(const Level& level) const;
  [[nodiscard]] Selector selector_of_rule_for(const Level& level) const;  // The level must have a rule.
  [[nodiscard]] Path path_to(std::string_view channel) const { return path_of(channel, branches_.separator()); }

  // While a purge is under way, these two still include the channels that it has not reached.
  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] const Channels& channels() const { return channels_; }
  [[nodiscard]] bool purging() const { return reviews_.purging(); }

  [[nodiscard]] Channel* find_channel(std::string_view name) const;
  [[nodiscard]] Contender* find_contender(std::string_view name, bool is_branch) const;
  [[nodiscard]] Channels::iterator first_match(const Selector& selector);

  // Holds purged messages too, until they are swept.
  [[nodiscard]] const Messages& messages() const { return messages_; }
  [[nodiscard]] Message* find(Sequence sequence) const;

  void insert(Sequence sequence, std::string_view channel, const Message& message);
  void erase(Sequence sequence);
  void reschedule(Sequence sequence, Message& message, Instant hidden_until, std::uint32_t receives,
                  bool backing_off = false);
  void relocate(Message& message, BodyPlace body);

  // These two, like configure and set_rule, take effect at once and leave chores, each of which takes a microsecond.
  void purge(const Selector& selector);
  void redelay(const Redelays::Change& change);
  [[nodiscard]] bool has_chores() const;
  void do_chore();

  // Brings a channel up to date ahead of the chores, which may take it out of sight but does not free it.
  void review(Channel& channel);
  void review_first(const Selector& selector, int channels_max);

  // The same for a message's delay. Returns whether that changed.
  bool apply_redelays(Sequence sequence, Message& message);
  [[nodiscard]] const Redelays& redelays() const { return redelays_; }

  // The first lease or delay to end, and the earliest start of retention. Either may name a purged message.
  [[nodiscard]] std::optional<Deadline> first_hidden() const;
  [[nodiscard]] std::optional<Deadline> first_retained() const;
  [[nodiscard]] std::optional<Sequence> first_ready() const;
  [[nodiscard]] Instant retained_from(Sequence sequence) const { return locate(sequence)->second->retained_from; }
  [[nodiscard]] bool ages_follow_sequences() const { return backdated_.empty(); }

  // Adds the contender and the branches above it to the scheduler, or removes them, according to whether each has a
  // deliverable message.
  void update_scheduling(Contender& contender);

  // How many messages the rules on the channel and its branches allow to be delivered now, up to `wanted`.
  [[nodiscard]] std::size_t allowance(const Channel& channel, std::size_t wanted, Instant now) const;

  // Counts deliveries against the rate limits of the channel and its branches, or takes one back.
  void spend_allowance(const Channel& channel, std::size_t deliveries, Instant now);
  void refund_allowance(const Channel& channel, Instant now);

  // What its messages, channels and ids take, by an estimate. The catalog pays for the partition itself and its rules.
  [[nodiscard]] std::uint64_t memory_bytes() const;

  // Its shares of the index's memory, and of its queue's. The engine keeps them up to date.
  std::optional<MemoryCharge> index_charge;
  std::shared_ptr<MemoryAccount> queue_memory;
  std::optional<MemoryCharge> queue_charge;

  Scheduler scheduler;
  RateLimiter receive_limiter{Millis{100}};  // Enough to meet a high rate in batches, and with coarse timers.
  RateLimiter send_limiter{Seconds{1}};
  Traffic traffic;
  LeaseHolders holders;
  ExpiringMap<Sequence> deduplication;
  ExpiringMap<pb::Attempted> attempts;
  std::unique_ptr<Relay> relay;  // Only of a subscription.
  Instant scheduled_at = never;
  bool dropped = false;

 private:
  [[nodiscard]] Messages::const_iterator locate(Sequence sequence) const;
  Channel& open_channel(std::string_view name);
  void add_to_totals(const Channel& channel, const Totals& more);
  void take_from_totals(const Channel& channel, const Totals& less);
  void index(Sequence sequence, const Message& message);
  void unindex(Sequence sequence, const Message& message);

  [[nodiscard]] bool gone(const Channel& channel) const {
    return channel.purged || (channel.version != version_ && reviews_.purged(channel.name, channel.version));
  }

  // partition_scheduling.cpp
  void catch_up(Contender& contender);
  void update_channel(Channel& channel);
  void update_branches(Branch* innermost, std::optional<Sequence> waiting_with = {});
  bool set_scheduled(Contender& contender, bool wanted, std::optional<Sequence> waiting_with);
  void leave_branches(Channel& channel);
  [[nodiscard]] bool has_next_message(const Channel& channel) const;
  [[nodiscard]] bool rule_allows(const Contender& contender) const;

  // partition_changes.cpp
  void begin_review(const Selector& selector, Version purged_at);
  bool review_next(const Selector& selector, std::string& next);
  void retire(Channel& channel);
  void redelay_next();
  void sweep_next();

  PartitionId id_;
  SharedState& shared_;
  std::optional<pb::Settings> settings_;
  SelectorMap<pb::Rule> rules_;
  Totals totals_;
  Messages messages_;
  mutable std::optional<Messages::const_iterator> last_located_;  // A cache for locate. Never end().
  Channels channels_;
  Branches branches_;
  absl::btree_set<Deadline> hidden_;
  absl::btree_set<Deadline> backdated_;    // Every other message's retention ends in the order of its sequence.
  absl::btree_set<Sequence> first_ready_;  // Of each channel.
  std::uint64_t channel_memory_ = 0;

  Version version_ = 0;
  Version policy_version_ = 0;  // Of the last change to the scheduling policy or the separator.
  Version separator_version_ = 0;
  Reviews reviews_;
  Redelays redelays_;
  std::forward_list<std::unique_ptr<Channel>> purged_;
};

}  // namespace sluice
