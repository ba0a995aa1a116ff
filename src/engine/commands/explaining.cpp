// Says why messages are not being delivered. It reads the same state as the scheduler does, and changes none of it.

#include "engine/commands/walks.h"
#include "engine/engine.h"

namespace sluice {
namespace {

// The most channels that one Explain visits. The reply says where to resume.
constexpr int explained_channels_max = 400;

pb::Wait& add_wait(Waits& waits, pb::Wait::Reason reason) {
  pb::Wait& wait = *waits.Add();
  wait.set_reason(reason);
  return wait;
}

void explain_hidden(const Partition& partition, Sequence sequence, const Message& message, Waits& waits) {
  const auto reason = message.leased()      ? pb::Wait::IN_FLIGHT
                      : message.backing_off ? pb::Wait::RETRY_DELAY
                                            : pb::Wait::DELAYED;
  pb::Wait& wait = add_wait(waits, reason);
  wait.set_until(to_millis(partition.redelays().hidden_until(sequence, message)));
  if (const LeaseHolders::Lease* lease = partition.holders.find(sequence)) {
    wait.set_since(to_millis(lease->since));
    wait.set_holder(lease->holder);
  } else if (message.leased() && message.receives == 1 && message.receives_here == 1) {
    wait.set_since(to_millis(message.first_received_at));
  }
}

// The message that must leave a FIFO group before this one can be delivered, or 0.
Sequence blocker_in_group(const Partition& partition, const Channel& channel, Sequence sequence) {
  if (!partition.settings().fifo() || channel.hidden.empty()) return 0;
  return *channel.hidden.begin() < sequence ? *channel.hidden.begin() : 0;
}

// It looks each rule up afresh, since a change may not have reached the channel yet.
void explain_rules(const Partition& partition, const Channel& channel, Waits& waits) {
  if (!partition.has_rules()) return;
  for (const Level& level : partition.path_to(channel.name)) {
    const pb::Rule& rule = partition.rule_for(level);
    const auto add = [&](pb::Wait::Reason reason, double limit) {
      pb::Wait& wait = add_wait(waits, reason);
      *wait.mutable_rule() = partition.selector_of_rule_for(level);
      wait.set_level(std::string(level.name));
      wait.set_limit(limit);
    };
    if (rule.paused()) add(pb::Wait::PAUSED, 0);
    const Contender* contender =
        rule.has_in_flight_max() ? partition.find_contender(level.name, level.is_branch) : nullptr;
    if (contender && totals_of(*contender).in_flight() >= rule.in_flight_max())
      add(pb::Wait::IN_FLIGHT_CAP, rule.in_flight_max());
    if (rule.has_receives_per_second_max() &&
        partition.receive_limiter.holds({level.name, level.is_branch}, rule.receives_per_second_max()))
      add(pb::Wait::RATE_CAP, rule.receives_per_second_max());
  }
}

// The outermost level of the channel that yields to a sibling of a higher priority, or null.
const Contender* outranked_level(const Partition& partition, const Channel& channel) {
  const Contender* outranked = nullptr;
  for (const Contender* level = &channel; level; level = level->branch) {
    if (partition.scheduler.has_priority_above(level->branch, partition.rule_for(level_of(*level)).priority()))
      outranked = level;
  }
  return outranked;
}

}  // namespace

void Engine::explain_message(const Partition& partition, Sequence sequence, const Message& message, Millis unpolled,
                             Waits& waits) const {
  if (!message.ready()) return explain_hidden(partition, sequence, message, waits);
  const Channel& channel = *message.channel;
  if (dead_letter_target(partition, sequence, message))
    add_wait(waits, pb::Wait::SPENT).set_limit(message.receives_here);
  // With nothing hidden before it, it still follows the first of its group.
  const bool follows = partition.settings().fifo() && *channel.ready.begin() != sequence;
  if (follows && blocker_in_group(partition, channel, sequence) == 0)
    add_wait(waits, pb::Wait::BEHIND).set_behind(*channel.ready.begin());
  explain_ready(partition, channel, sequence, unpolled, waits);
}

void Engine::explain_ready(const Partition& partition, const Channel& channel, Sequence sequence, Millis unpolled,
                           Waits& waits) const {
  const int before = waits.size();
  if (const Sequence blocker = blocker_in_group(partition, channel, sequence))
    add_wait(waits, pb::Wait::BEHIND).set_behind(blocker);
  explain_rules(partition, channel, waits);
  if (waits.size() != before) return;

  std::optional<Instant> polled = recent_polls_.last_for(partition.id(), partition.traffic, channel.name);
  if (unpolled != Millis::max()) polled = std::max(polled, std::optional(now_ - unpolled));
  if (!polled || now_ - *polled >= unpolled_too_long) {
    pb::Wait& wait = add_wait(waits, pb::Wait::NO_CONSUMER);
    wait.set_since(to_millis(polled.value_or(started_at_)));
    wait.set_never_polled(!polled);
  } else if (const Contender* level = outranked_level(partition, channel)) {
    add_wait(waits, pb::Wait::OUTRANKED).set_level(level->name);
  } else if (waits.empty()) {
    add_wait(waits, pb::Wait::TURN);
  }
}

void Engine::explain(Partition& partition, const pb::Explain& request, pb::Reply& reply) const {
  const Millis unpolled = request.has_unpolled_millis() ? Millis(request.unpolled_millis()) : Millis::max();
  Waits waits;
  int visited = 0;
  for (auto entry = resume(partition, request.selector(), request.from());
       entry != partition.channels().end() && matches(request.selector(), entry->first); ++entry) {
    if (++visited > explained_channels_max) return reply.set_next_channel(entry->second->name);
    const Channel& channel = *entry->second;
    if (channel.ready.empty() || (partition.purging() && !partition.find_channel(channel.name))) continue;
    waits.Clear();
    explain_ready(partition, channel, *channel.ready.begin(), unpolled, waits);
    for (pb::Wait& wait : waits) {
      wait.set_channel(channel.name);
      wait.set_channels(1);
      wait.set_messages(channel.ready.size());
      wait.set_messages_of_example(channel.ready.size());
      add_to_summary(*reply.mutable_waits(), wait);
    }
  }
}

}  // namespace sluice
