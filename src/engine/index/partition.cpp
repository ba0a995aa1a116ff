#include "engine/index/partition.h"

#include <algorithm>

#include "base/check.h"

namespace sluice {

Partition::Partition(PartitionId id, SharedState& shared)
    : scheduler(shared.random), deduplication(shared.usage), attempts(shared.usage), id_(id), shared_(shared) {}

const pb::Rule& Partition::rule_for(std::string_view channel) const {
  const pb::Rule* rule = rules_.most_specific(channel);
  return rule ? *rule : pb::Rule::default_instance();
}

Channel* Partition::find_channel(std::string_view name) const {
  const auto entry = channels_.find(name);
  return entry == channels_.end() || gone(*entry->second) ? nullptr : entry->second.get();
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
  added.channel->bytes += added.size;
  totals_.bytes += added.size;
  index(sequence, added);
  update_scheduling(*added.channel);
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
  unindex(sequence, message);
  if (channel.purged) return;

  channel.bytes -= message.size;
  totals_.bytes -= message.size;
  update_scheduling(channel);
  if (!channel.empty()) return;
  channel_memory_ -= memory_of_channel(channel.name);
  channels_.erase(channels_.find(channel.name));
}

void Partition::reschedule(Sequence sequence, Message& message, Instant hidden_until, std::uint32_t receives) {
  unindex(sequence, message);
  message.hidden_until = hidden_until;
  message.receives = receives;
  index(sequence, message);
  update_scheduling(*message.channel);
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
  return messages_.size() * message_memory + channel_memory_ + deduplication.size() * deduplication_id_memory +
         attempts.size() * receive_attempt_memory + rate_limiter.memory_bytes();
}

void Partition::update_scheduling(Channel& channel) {
  const bool new_policy = channel.version < policy_version_;
  if (std::exchange(channel.version, version_) != version_) channel.rule = &rule_for(channel.name);
  if (new_policy && channel.scheduled()) scheduler.dismiss(channel);

  const bool wanted = deliverable(channel);
  if (wanted == channel.scheduled()) return;
  if (wanted) {
    scheduler.admit(channel, new_policy ? std::optional(*channel.ready.begin()) : std::nullopt);
    shared_.awakened.push_back({id_, channel.name});
  } else {
    scheduler.dismiss(channel);
  }
}

std::size_t Partition::allowance(const Channel& channel, std::size_t wanted, Instant now) const {
  const pb::Rule& rule = *channel.rule;
  if (rule.has_in_flight_max()) wanted = std::min(wanted, rule.in_flight_max() - channel.in_flight());
  if (rule.has_receives_per_second_max()) {
    wanted = std::min(wanted, rate_limiter.allowance(channel.name, rule.receives_per_second_max(), now));
  }
  return wanted;
}

bool Partition::deliverable(const Channel& channel) const {
  const pb::Rule& rule = *channel.rule;
  if (!settings_ || channel.ready.empty() || rule.paused()) return false;
  if (settings_->fifo() && !channel.hidden.empty() && *channel.hidden.begin() < *channel.ready.begin()) return false;
  if (rule.has_in_flight_max() && channel.in_flight() >= rule.in_flight_max()) return false;
  return !rule.has_receives_per_second_max() || !rate_limiter.holds(channel.name, rule.receives_per_second_max());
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
  channel->rule = &rule_for(name);
  const std::string_view key = channel->name;
  return *channels_.try_emplace(next, key, std::move(channel))->second;
}

void Partition::index(Sequence sequence, const Message& message) {
  Channel& channel = *message.channel;
  if (message.ready()) {
    if (channel.ready.empty() || sequence < *channel.ready.begin()) {
      first_ready_.insert(first_ready_.end(), sequence);
      if (!channel.ready.empty()) first_ready_.erase(*channel.ready.begin());
    }
    channel.ready.insert(channel.ready.end(), sequence);
    ++totals_.ready;
    return;
  }
  channel.hidden.insert(channel.hidden.end(), sequence);
  hidden_.insert(hidden_.end(), {message.hidden_until, sequence});
  ++totals_.hidden;
  channel.delayed += message.delayed();
  totals_.delayed += message.delayed();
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
  --(message.ready() ? totals_.ready : totals_.hidden);
  channel.delayed -= message.delayed();
  totals_.delayed -= message.delayed();
}

}  // namespace sluice
