// Handles deadlines: the ends of leases, delays, retention, rate limits, deduplication ids and receive attempts. A
// partition's chores are always due.

#include <algorithm>

#include "engine/engine.h"

namespace sluice {
namespace {

Instant retention_end(const Partition& partition, Instant retained_from) {
  return retained_from + Seconds{partition.settings().retention_seconds()};
}

// A subscription's dead letters may have to wait for room among the moves.
Instant giving_up_from(const Partition& partition, Instant due) {
  return partition.relay ? std::max(due, partition.relay->give_up_at) : due;
}

}  // namespace

Instant Engine::next_deadline_of(const Partition& partition) const {
  if (partition.has_chores() || partition.dropped) return now_;
  Instant next = std::min({partition.receive_limiter.next_due(), partition.send_limiter.next_due(),
                           partition.deduplication.next_expiry(), partition.attempts.next_expiry()});
  if (const auto hidden = partition.first_hidden()) next = std::min(next, hidden->first);
  if (const auto retained = partition.first_retained())
    next = std::min(next, giving_up_from(partition, retention_end(partition, retained->first)));
  if (partition.relay && partition.relay->resume_at > now_) next = std::min(next, partition.relay->resume_at);
  if (partition.relay && must_shed(partition)) next = std::min(next, partition.relay->give_up_at);
  return std::max(next, now_);
}

void Engine::advance(Instant now, int steps_max) {
  now_ = std::max(now_, now);
  for (int steps = 0; steps < steps_max && first_deadline() <= now_; ++steps) {
    const PartitionId id = deadlines_.extract(deadlines_.begin()).value().second;
    Partition& partition = *state_.find(id);
    partition.scheduled_at = never;
    while (steps < steps_max && do_one_due(partition)) ++steps;
    if (partition.dropped && !partition.has_chores()) {
      state_.partitions.erase(id);
    } else {
      follow_up(partition);
    }
  }
  if (!relaying_.empty()) relay_in_turns(steps_max);
}

// Schedules the partition's next deadline. It only moves it earlier: one needless wake-up is cheaper than many updates.
void Engine::schedule_deadline(Partition& partition) {
  const Instant next = next_deadline_of(partition);
  if (next >= partition.scheduled_at) return;
  deadlines_.erase({partition.scheduled_at, partition.id()});
  deadlines_.emplace(next, partition.id());
  partition.scheduled_at = next;
}

// Completes a small change at once. It takes few steps, since one change may come to many partitions together.
void Engine::do_first_chores(Partition& partition) {
  constexpr int steps_max = 100;
  for (int steps = 0; steps < steps_max && partition.has_chores(); ++steps) partition.do_chore();
}

bool Engine::do_one_due(Partition& partition) {
  const auto retained = partition.dropped ? std::nullopt : partition.first_retained();
  const auto hidden = partition.first_hidden();
  if (retained && giving_up_from(partition, retention_end(partition, retained->first)) <= now_) {
    expire(partition, retained->second, pb::Failure::EXPIRED);
  } else if (hidden && hidden->first <= now_) {
    reveal(partition, hidden->second);
  } else if (partition.receive_limiter.next_due() <= now_) {
    const RateLimiter::Key key = partition.receive_limiter.advance_one();
    if (Contender* contender = partition.find_contender(key.name, key.is_branch))
      partition.update_scheduling(*contender);
  } else if (partition.send_limiter.next_due() <= now_) {
    partition.send_limiter.advance_one();
  } else if (partition.deduplication.next_expiry() <= now_) {
    partition.deduplication.expire_one();
  } else if (partition.attempts.next_expiry() <= now_) {
    partition.attempts.expire_one();
  } else if (partition.has_chores()) {
    partition.do_chore();
  } else if (partition.relay && retained && partition.relay->give_up_at <= now_ && must_shed(partition)) {
    expire(partition, retained->second, pb::Failure::BACKLOG_FULL);
  } else {
    return false;
  }
  return true;
}

// The end of a lease or delay needs no fact: replay reaches the same state from the deadline. A retry delay needs one,
// since it depends on the settings and on chance.
void Engine::reveal(Partition& partition, Sequence sequence) {
  Message* message = partition.find(sequence);
  if (!message) return partition.erase(sequence);
  if (partition.apply_redelays(sequence, *message)) return;
  if (partition.settings().dead_letter().on_lapse() && dead_letter_if_due(partition, sequence, *message)) return;
  const bool retries_later = partition.settings().has_retry_delay_seconds_min() && message->leased() &&
                             message->receives_here != 0 && !dead_letter_target(partition, sequence, *message);
  if (retries_later) {
    reschedule(partition, sequence, message->hidden_until + draw_retry_delay(partition.settings(), *message), true);
  } else {
    partition.reschedule(sequence, *message, {}, message->receives);
  }
}

// It doubles with each lease. The random part keeps messages that failed together from returning together.
Millis Engine::draw_retry_delay(const pb::Settings& settings, const Message& message) {
  constexpr int doublings_max = 16;  // Enough to take one second past any limit.
  const std::uint64_t doubled = std::uint64_t{settings.retry_delay_seconds_min()}
                                << std::min(message.receives_here - 1, doublings_max);
  const std::uint64_t millis = 1000 * std::min<std::uint64_t>(doubled, settings.retry_delay_seconds_max());
  return Millis{millis - state_.shared.random.below(millis * 3 / 10 + 1)};
}

// Returns false if the message has to stay for now.
bool Engine::expire(Partition& partition, Sequence sequence, Cause cause) {
  if (!partition.find(sequence)) {
    partition.erase(sequence);  // It was purged.
    return true;
  }
  if (partition.relay) return give_up(partition, sequence, cause);
  remove(partition, sequence);
  return true;
}

bool Engine::expired(const Partition& partition, const Message& message) const {
  return retention_end(partition, message.retained_from) <= now_;
}

}  // namespace sluice
