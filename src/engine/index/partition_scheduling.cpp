// Keeps the scheduler in step with a partition's messages and rules.

#include <algorithm>

#include "engine/index/partition.h"

namespace sluice {
namespace {

RateLimiter::Key rate_key_of(const Contender& contender) { return {contender.name, contender.is_branch}; }

}  // namespace

void Partition::update_scheduling(Contender& contender) {
  if (contender.is_branch) return update_branches(static_cast<Branch*>(&contender));
  update_channel(static_cast<Channel&>(contender));
}

void Partition::update_channel(Channel& channel) {
  std::optional<Sequence> waiting_with;
  if (channel.version != version_) {
    if (channel.version < policy_version_ && !channel.ready.empty()) waiting_with = *channel.ready.begin();
    if (channel.version < separator_version_) {
      leave_branches(channel);
      branches_.join(channel);
    }
    catch_up(channel);
  }
  if (set_scheduled(channel, has_next_message(channel) && rule_allows(channel), waiting_with))
    shared_.awakened.push_back({id_, channel.name});
  update_branches(channel.branch, waiting_with);
}

void Partition::update_branches(Branch* innermost, std::optional<Sequence> waiting_with) {
  for (Branch* branch = innermost; branch; branch = branch->branch) {
    if (branch->version != version_) catch_up(*branch);
    const bool has_message = branch->children.count != 0;
    const bool was_held = std::exchange(branch->held, has_message && !rule_allows(*branch));
    // Otherwise it is admitted for a child's sake, and the child has woken the polls.
    if (set_scheduled(*branch, has_message && !branch->held, waiting_with) && was_held)
      shared_.awakened.push_back({id_, branch->name, true});
  }
}

// Takes it out of the scheduler if it must stand elsewhere now.
void Partition::catch_up(Contender& contender) {
  const bool new_policy = std::exchange(contender.version, version_) < policy_version_;
  contender.rule = &rule_for(level_of(contender));
  if (contender.scheduled() && (new_policy || contender.priority != contender.rule->priority()))
    scheduler.dismiss(contender);
}

// Returns whether it was admitted.
bool Partition::set_scheduled(Contender& contender, bool wanted, std::optional<Sequence> waiting_with) {
  if (wanted == contender.scheduled()) {
    if (wanted) scheduler.note_backlog(contender);
    return false;
  }
  wanted ? scheduler.admit(contender, waiting_with) : scheduler.dismiss(contender);
  return wanted;
}

void Partition::leave_branches(Channel& channel) {
  if (channel.scheduled()) scheduler.dismiss(channel);
  channel.picked_at = channel.virtual_time = 0;  // They were by its siblings' clock.
  update_branches(channel.branch);
  update_branches(branches_.leave(channel));  // Its messages in flight no longer count there.
}

bool Partition::has_next_message(const Channel& channel) const {
  if (!settings_ || channel.ready.empty()) return false;
  const bool in_order = settings_->fifo() || (relay && relay->target == Relay::Target::queue);
  return !in_order || channel.hidden.empty() || *channel.ready.begin() < *channel.hidden.begin();
}

bool Partition::rule_allows(const Contender& contender) const {
  const pb::Rule& rule = *contender.rule;
  if (rule.paused()) return false;
  if (rule.has_in_flight_max() && totals_of(contender).in_flight() >= rule.in_flight_max()) return false;
  return !rule.has_receives_per_second_max() ||
         !receive_limiter.holds(rate_key_of(contender), rule.receives_per_second_max());
}

std::size_t Partition::allowance(const Channel& channel, std::size_t wanted, Instant now) const {
  for (const Contender* level = &channel; level; level = level->branch) {
    const pb::Rule& rule = *level->rule;
    if (rule.has_in_flight_max()) wanted = std::min(wanted, rule.in_flight_max() - totals_of(*level).in_flight());
    if (rule.has_receives_per_second_max())
      wanted = std::min(wanted, receive_limiter.allowance(rate_key_of(*level), rule.receives_per_second_max(), now));
  }
  return wanted;
}

void Partition::spend_allowance(const Channel& channel, std::size_t deliveries, Instant now) {
  for (const Contender* level = &channel; level; level = level->branch) {
    if (level->rule->has_receives_per_second_max())
      receive_limiter.spend(rate_key_of(*level), level->rule->receives_per_second_max(), deliveries, now);
  }
}

void Partition::refund_allowance(const Channel& channel, Instant now) {
  for (const Contender* level = &channel; level; level = level->branch) {
    if (level->rule->has_receives_per_second_max())
      receive_limiter.refund_one(rate_key_of(*level), level->rule->receives_per_second_max(), now);
  }
}

}  // namespace sluice
