// The changes that affect many of a partition's channels or messages. Each takes effect at once, and is then carried
// through in short steps, so that it stalls nobody however large the partition is.

#include "engine/index/partition.h"

namespace sluice {
namespace {

Scheduler::Policy policy_of(const pb::Settings& settings) {
  if (settings.scheduling() == pb::Settings::RANDOM) return Scheduler::Policy::random;
  if (settings.scheduling() == pb::Settings::DEFAULT && settings.fifo()) return Scheduler::Policy::in_turn;
  return Scheduler::Policy::fair;
}

}  // namespace

void Partition::configure(const pb::Settings& settings) {
  const bool same_policy = settings_ && policy_of(*settings_) == policy_of(settings);
  const bool same_separator = branches_.separator() == settings.channel_separator();
  settings_ = settings;
  if (same_policy && same_separator) return;
  scheduler.set_policy(policy_of(settings));
  branches_.set_separator(settings.channel_separator());
  policy_version_ = ++version_;
  if (!same_separator) separator_version_ = version_;
  begin_review({}, 0);
}

void Partition::set_rule(const Selector& selector, const std::optional<pb::Rule>& rule) {
  if (rule) {
    rules_[selector] = *rule;
  } else {
    rules_.erase(selector);
  }
  ++version_;
  if (!configured()) return;
  if (selector.kind() == Selector::EXACT) update_branches(branches_.find(selector.text()));
  begin_review(selector, 0);
}

void Partition::purge(const Selector& selector) {
  if (selector.kind() == Selector::EXACT) {
    if (const auto entry = channels_.find(selector.text()); entry != channels_.end()) retire(*entry->second);
    return;
  }
  if (selector.kind() == Selector::ANY) {
    deduplication.clear();
    attempts.clear();
  }
  begin_review(selector, ++version_);
}

void Partition::redelay(const Redelays::Change& change) { redelays_.add(change); }

void Partition::begin_review(const Selector& selector, Version purged_at) {
  const auto first = first_match(selector);
  if (first == channels_.end() || !matches(selector, first->first)) return;
  if (selector.kind() == Selector::EXACT) {
    review(*first->second);
  } else {
    reviews_.begin(selector, purged_at);
  }
}

void Partition::review(Channel& channel) {
  if (channel.version == version_) return;
  if (gone(channel)) {
    retire(channel);
  } else {
    update_channel(channel);
  }
}

void Partition::review_first(const Selector& selector, int channels_max) {
  if (reviews_.empty()) return;
  for (std::string next; channels_max > 0 && review_next(selector, next);) --channels_max;
}

// Reviews the first matching channel from `next` on, and moves `next` past it. Returns false if there is none.
bool Partition::review_next(const Selector& selector, std::string& next) {
  const auto entry = next.empty() ? first_match(selector) : channels_.lower_bound(next);
  if (entry == channels_.end() || !matches(selector, entry->first)) return false;
  next.assign(entry->first).push_back('\0');
  review(*entry->second);
  return true;
}

// Takes a purged channel out of sight. Its messages are freed later, one at a time.
void Partition::retire(Channel& channel) {
  leave_branches(channel);
  channel.purged = true;
  totals_ -= channel.totals();
  if (!channel.ready.empty()) first_ready_.erase(*channel.ready.begin());
  purged_.push_front(std::move(channels_.extract(channel.name).mapped()));
}

bool Partition::has_chores() const {
  return !reviews_.empty() || !redelays_.empty() || !purged_.empty() || deduplication.has_cleared() ||
         attempts.has_cleared();
}

void Partition::do_chore() {
  if (!reviews_.empty()) {
    if (!review_next(reviews_.selector(), reviews_.next())) reviews_.reach_end();
  } else if (!redelays_.empty()) {
    redelay_next();
  } else if (!purged_.empty()) {
    sweep_next();
  } else if (deduplication.has_cleared()) {
    deduplication.free_cleared_one();
  } else {
    attempts.free_cleared_one();
  }
}

void Partition::redelay_next() {
  const auto next = hidden_.upper_bound(redelays_.last_visited);
  if (next == hidden_.end()) return redelays_.reach_end();
  redelays_.last_visited = *next;
  if (Message* message = find(next->second)) apply_redelays(redelays_.last_visited.second, *message);
}

bool Partition::apply_redelays(Sequence sequence, Message& message) {
  const Instant until = redelays_.hidden_until(sequence, message);
  if (until == message.hidden_until) return false;
  reschedule(sequence, message, until, 0);
  return true;
}

void Partition::sweep_next() {
  const Channel& channel = *purged_.front();
  if (!channel.empty()) erase(channel.ready.empty() ? *channel.hidden.begin() : *channel.ready.begin());
  if (!channel.empty()) return;
  channel_memory_ -= memory_of_channel(channel.name);
  purged_.pop_front();
}

}  // namespace sluice
