#include "engine/index/partition.h"

#include <algorithm>

#include "base/check.h"

namespace sluice {
namespace {

Totals totals_of(const Message& message) {
  return {message.ready(), !message.ready(), message.delayed(), message.size};
}

}  // namespace

Partition::Partition(PartitionId id, SharedState& shared)
    : scheduler(shared.random, branches_),
      deduplication(shared.usage),
      attempts(shared.usage),
      id_(id),
      shared_(shared) {}

const pb::Rule& Partition::rule_for(const Level& level) const {
  const pb::Rule* rule = rule_at(rules_, level);
  return rule ? *rule : pb::Rule::default_instance();
}

Selector Partition::selector_of_rule_for(const Level& level) const {
  const pb::Rule* rule = &rule_for(level);
  Selector selector = exact_selector(level.name);
  if (rules_.exact(level.name) == rule) return selector;
  selector.set_kind(Selector::PREFIX);
  while (!selector.text().empty() && rules_.longest_prefix(selector.text(), selector.text().size()) != rule)
    selector.mutable_text()->pop_back();
  return selector;
}

Channel* Partition::find_channel(std::string_view name) const {
  const auto entry = channels_.find(name);
  return entry == channels_.end() || gone(*entry->second) ? nullptr : entry->second.get();
}

Contender* Partition::find_contender(std::string_view name, bool is_branch) const {
  return is_branch ? static_cast<Contender*>(branches_.find(name)) : find_channel(name);
}

Partition::Channels::iterator Partition::first_match(const Selector& selector) {
  const std::string_view text = selector.text();
  const bool skip_nameless = selector.kind() == Selector::PREFIX && text.empty();
  return skip_nameless ? channels_.upper_bound(text) : channels_.lower_bound(text);
}

Message* Partition::find(Sequence sequence) const {
  const auto entry = locate(sequence);
  return entry == messages_.end() || gone(*entry->second->channel) ? nullptr : entry->second.get();
}

void Partition::insert(Sequence sequence, std::string_view channel, const Message& message) {
  auto owned = std::make_unique<Message>(message);
  Message& added = *owned;
  added.channel = &open_channel(channel);
  last_located_.reset();
  require(messages_.try_emplace(messages_.end(), sequence, std::move(owned))->second.get() == &added);
  if (added.backdated) backdated_.emplace(added.retained_from, sequence);
  shared_.usage.add(added.body, channel);
  index(sequence, added);
  update_channel(*added.channel);
}

void Partition::erase(Sequence sequence) {
  const auto entry = locate(sequence);
  require(entry != messages_.end());
  const Message message = *entry->second;
  Channel& channel = *message.channel;
  if (!channel.purged && gone(channel)) retire(channel);
  const auto next = messages_.erase(entry);
  last_located_ = next == messages_.end() ? std::nullopt : std::optional<Messages::const_iterator>(next);
  if (message.backdated) backdated_.erase({message.retained_from, sequence});
  shared_.usage.remove(message.body, channel.name);
  if (message.leased()) holders.forget(sequence);
  unindex(sequence, message);
  if (channel.purged) return;

  update_channel(channel);
  if (!channel.empty()) return;
  branches_.leave(channel);
  channel_memory_ -= memory_of_channel(channel.name);
  channels_.erase(channels_.find(channel.name));
}

void Partition::reschedule(Sequence sequence, Message& message, Instant hidden_until, std::uint32_t receives,
                           bool backing_off) {
  const bool was_leased = message.leased();
  unindex(sequence, message);
  message.hidden_until = hidden_until;
  message.receives = receives;
  message.backing_off = backing_off;
  if (was_leased && !message.leased()) holders.forget(sequence);
  index(sequence, message);
  update_channel(*message.channel);
}

void Partition::relocate(Message& message, BodyPlace body) {
  shared_.usage.remove(message.body);
  shared_.usage.add(body);
  message.body = body;
}

std::optional<Partition::Deadline> Partition::first_hidden() const {
  if (hidden_.empty()) return std::nullopt;
  return *hidden_.begin();
}

std::optional<Partition::Deadline> Partition::first_retained() const {
  if (messages_.empty()) return std::nullopt;
  const Deadline lowest{messages_.begin()->second->retained_from, messages_.begin()->first};
  return backdated_.empty() ? lowest : std::min(lowest, *backdated_.begin());
}

std::optional<Sequence> Partition::first_ready() const {
  if (first_ready_.empty()) return std::nullopt;
  return *first_ready_.begin();
}

std::uint64_t Partition::memory_bytes() const {
  return messages_.size() * message_memory + channel_memory_ + branches_.memory_bytes() +
         deduplication.size() * deduplication_id_memory + attempts.size() * receive_attempt_memory +
         receive_limiter.memory_bytes() + send_limiter.memory_bytes() + holders.memory_bytes();
}

// Caches the last position: a command looks up each of its messages several times, and they tend to be adjacent.
Partition::Messages::const_iterator Partition::locate(Sequence sequence) const {
  if (last_located_ && (*last_located_)->first == sequence) return *last_located_;
  auto entry = last_located_ ? std::next(*last_located_) : messages_.end();
  if (entry == messages_.end() || entry->first != sequence) entry = messages_.find(sequence);
  if (entry != messages_.end()) last_located_ = entry;
  return entry;
}

Channel& Partition::open_channel(std::string_view name) {
  auto next = channels_.lower_bound(name);
  if (next != channels_.end() && next->first == name) {
    if (!gone(*next->second)) return *next->second;
    retire(*next->second);
    next = channels_.lower_bound(name);
  }
  channel_memory_ += memory_of_channel(name);
  auto channel = std::make_unique<Channel>();
  channel->name = name;
  channel->version = version_;
  branches_.join(*channel);
  channel->rule = &rule_for(level_of(*channel));
  const std::string_view key = channel->name;
  return *channels_.try_emplace(next, key, std::move(channel))->second;
}

void Partition::add_to_totals(const Channel& channel, const Totals& more) {
  totals_ += more;
  for (Branch* branch = channel.branch; branch; branch = branch->branch) branch->totals += more;
}

void Partition::take_from_totals(const Channel& channel, const Totals& less) {
  totals_ -= less;
  for (Branch* branch = channel.branch; branch; branch = branch->branch) branch->totals -= less;
}

void Partition::index(Sequence sequence, const Message& message) {
  Channel& channel = *message.channel;
  if (message.ready()) {
    if (channel.ready.empty() || sequence < *channel.ready.begin()) {
      first_ready_.insert(first_ready_.end(), sequence);
      if (!channel.ready.empty()) first_ready_.erase(*channel.ready.begin());
    }
    channel.ready.insert(channel.ready.end(), sequence);
  } else {
    channel.hidden.insert(channel.hidden.end(), sequence);
    hidden_.insert(hidden_.end(), {message.hidden_until, sequence});
  }
  channel.delayed += message.delayed();
  channel.bytes += message.size;
  add_to_totals(channel, totals_of(message));
}

void Partition::unindex(Sequence sequence, const Message& message) {
  Channel& channel = *message.channel;
  (message.ready() ? channel.ready : channel.hidden).erase(sequence);
  if (!message.ready()) hidden_.erase({message.hidden_until, sequence});
  if (channel.purged) return;  // The purge took it out of the totals.
  if (message.ready() && (channel.ready.empty() || sequence < *channel.ready.begin())) {
    if (!channel.ready.empty()) first_ready_.insert(*channel.ready.begin());
    first_ready_.erase(sequence);
  }
  channel.delayed -= message.delayed();
  channel.bytes -= message.size;
  take_from_totals(channel, totals_of(message));
}

}  // namespace sluice
