#include "engine/index/partition.h"

#include <algorithm>

#include "base/check.h"

namespace sluice {
namespace {

Scheduler::Policy policy_of(const pb::Settings& settings) {
  if (settings.scheduling() == pb::Settings::RANDOM) return Scheduler::Policy::random;
  if (settings.scheduling() == pb::Settings::DEFAULT && settings.fifo()) return Scheduler::Policy::in_turn;
  return Scheduler::Policy::fair;
}

}  // namespace

Partition::Partition(PartitionId id, SharedState& shared)
    : scheduler(shared.random), deduplication(shared.usage), attempts(shared.usage), id_(id), shared_(shared) {}

void Partition::configure(const pb::Settings& settings) {
  const bool same_policy = settings_ && policy_of(*settings_) == policy_of(settings);
  settings_ = settings;
  if (same_policy) return;

  // The policy has changed, so admit the channels again, starting with the one that has the oldest ready message.
  scheduler.set_policy(policy_of(settings));
  std::vector<std::pair<Sequence, Channel*>> waiting;
  for (const auto& [name, channel] : channels_) {
    if (channel->scheduled()) scheduler.dismiss(*channel);
    if (!channel->ready.empty()) waiting.emplace_back(*channel->ready.begin(), channel.get());
  }
  std::sort(waiting.begin(), waiting.end());
  for (const auto& [sequence, channel] : waiting) update_scheduling(*channel);
}

void Partition::set_rule(const Selector& selector, const std::optional<pb::Rule>& rule) {
  if (rule) {
    rules_[selector] = *rule;
  } else {
    rules_.erase(selector);
  }
  rate_limiter.forget(selector);
  for (auto entry = first_match(selector); entry != channels_.end() && matches(selector, entry->first); ++entry) {
    entry->second->rule = &rule_for(entry->first);
    update_scheduling(*entry->second);
  }
}

const pb::Rule& Partition::rule_for(std::string_view channel) {
  const pb::Rule* rule = rules_.most_specific(channel);
  return rule ? *rule : pb::Rule::default_instance();
}

Channel* Partition::find_channel(std::string_view name) const {
  const auto entry = channels_.find(name);
  return entry == channels_.end() ? nullptr : entry->second.get();
}

Partition::Channels::iterator Partition::first_match(const Selector& selector) {
  const std::string_view text = selector.text();
  const bool skip_nameless = selector.kind() == Selector::PREFIX && text.empty();
  return skip_nameless ? channels_.upper_bound(text) : channels_.lower_bound(text);
}

Message* Partition::find(Sequence sequence) const {
  const auto entry = locate(sequence);
  return entry == messages_.end() || entry->second->channel->purged ? nullptr : entry->second.get();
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
  const auto next = messages_.erase(entry);
  last_located_ = next == messages_.end() ? std::nullopt : std::optional<Messages::const_iterator>(next);
  if (message.backdated) backdated_.erase({message.retained_from, sequence});
  shared_.usage.remove(message.body, channel.name);
  unindex(sequence, message);
  if (channel.purged) return;

  channel.bytes -= message.size;
  totals_.bytes -= message.size;
  update_scheduling(channel);
  if (channel.empty()) channels_.erase(channels_.find(channel.name));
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

void Partition::redelay(Seconds delay, Instant at) {
  const std::vector<Deadline> hidden(hidden_.lower_bound({at + Millis{1}, 0}), hidden_.end());
  for (const auto& [until, sequence] : hidden) {
    Message* message = find(sequence);
    if (message && message->delayed()) reschedule(sequence, *message, message->retained_from + delay, 0);
  }
}

void Partition::purge(const Selector& selector) {
  const bool everything = selector.kind() == Selector::ANY;
  if (everything) {
    scheduler.abandon_all();
    deduplication.clear();
    attempts.clear();
  }
  const auto begin = first_match(selector);
  auto end = begin;
  for (; end != channels_.end() && matches(selector, end->first); ++end) {
    Channel& channel = *purged_.emplace_back(std::move(end->second));
    if (!everything && channel.scheduled()) scheduler.dismiss(channel);
    channel.purged = true;
    totals_.ready -= channel.ready.size();
    totals_.hidden -= channel.hidden.size();
    totals_.delayed -= channel.delayed;
    totals_.bytes -= channel.bytes;
  }
  channels_.erase(begin, end);
}

void Partition::sweep_one() {
  const Channel& channel = *purged_.back();
  if (!channel.empty()) erase(channel.ready.empty() ? *channel.hidden.begin() : *channel.ready.begin());
  if (channel.empty()) purged_.pop_back();
  if (purged_.empty()) purged_.shrink_to_fit();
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

void Partition::update_scheduling(Channel& channel) {
  const bool wanted = deliverable(channel);
  if (wanted == channel.scheduled()) return;
  if (wanted) {
    scheduler.admit(channel);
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
  return !rule.has_receives_per_second_max() || !rate_limiter.holds(channel.name);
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
  const auto next = channels_.lower_bound(name);
  if (next != channels_.end() && next->first == name) return *next->second;
  auto channel = std::make_unique<Channel>();
  channel->name = name;
  channel->rule = &rule_for(name);
  const std::string_view key = channel->name;
  return *channels_.try_emplace(next, key, std::move(channel))->second;
}

void Partition::index(Sequence sequence, const Message& message) {
  Channel& channel = *message.channel;
  if (message.ready()) {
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
  --(message.ready() ? totals_.ready : totals_.hidden);
  channel.delayed -= message.delayed();
  totals_.delayed -= message.delayed();
}

}  // namespace sluice
