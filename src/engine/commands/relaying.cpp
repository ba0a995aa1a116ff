// A subscription's deliveries to its queue. Each is a move, which the queue takes as it would a send, or refuses.
//
// A channel stays in order. Only its first message can leave. Once one has come back, those behind it are refused too,
// and nothing more leaves until all that left has been answered.

#include <algorithm>

#include "engine/engine.h"
#include "model/topics.h"

namespace sluice {
namespace {

constexpr std::uint32_t relay_window_max = 1024;

// Of all the shard's subscriptions together. Each may have a few beyond it, so that none waits for another's queue.
constexpr std::size_t deliveries_in_transit_max = 2048;
constexpr std::uint32_t deliveries_in_transit_each = 4;

constexpr int deliveries_per_turn = 4;
constexpr std::uint64_t messages_taken_at_bound = 100;

constexpr Millis pause_for_queue_min{10};
constexpr Millis pause_for_queue_max{1000};
constexpr Millis pause_for_channel_min{250};

Cause cause_of(pb::Outcome outcome) {
  switch (outcome) {
    case pb::OK: return pb::Failure::NONE;
    case pb::CHANNEL_FULL: return pb::Failure::CHANNEL_FULL;
    case pb::THROTTLED: return pb::Failure::THROTTLED;
    default: return pb::Failure::QUEUE_FULL;
  }
}

}  // namespace

void Engine::open_relay(Partition& partition, const pb::Relay& settings) {
  if (!partition.relay) partition.relay = std::make_unique<Relay>();
  partition.relay->target = settings.queue_name().empty() ? Relay::Target::endpoint : Relay::Target::queue;
}

// After a recovery, any of the deliveries in transit may be behind one that has come back.
void Engine::resume_relays() {
  for (const auto& [target, stream] : state_.moves.outbound()) {
    for (const auto& [number, leaving] : stream.unsettled) {
      Partition* home = leaving.move.delivery() ? find_live(leaving.partition) : nullptr;
      if (!home || !home->relay) continue;
      ++home->relay->in_transit;
      home->relay->draining = true;
    }
  }
}

// A subscription may have as many in transit as are left for the others, so that busy ones come to equal shares.
bool Engine::may_relay(const Partition& partition) const {
  const Relay& relay = *partition.relay;
  const bool has_share = relay.in_transit < deliveries_in_transit_each ||
                         relay.in_transit + state_.moves.delivery_count() < deliveries_in_transit_max;
  return relay.target == Relay::Target::queue && !relay.draining && relay.in_transit < relay.window && has_share &&
         relay.resume_at <= now_ && !partition.has_chores() && partition.scheduler.has_match(whole_queue());
}

void Engine::list_if_due(Partition& partition) {
  Relay& relay = *partition.relay;
  if (relay.listed) return;
  const bool posts = relay.target == Relay::Target::endpoint;
  relay.listed = posts ? partition.dropped || partition.scheduler.has_match(whole_queue()) : may_relay(partition);
  if (relay.listed) posts ? postable_.push_back(partition.id()) : relaying_.push_back(partition.id());
}

void Engine::relay_in_turns(int steps_max) {
  for (int steps = 0; steps < steps_max && !relaying_.empty(); steps += deliveries_per_turn) {
    Partition* partition = state_.find(relaying_.front());
    relaying_.pop_front();
    if (!partition) continue;
    for (int left = deliveries_per_turn; left > 0 && may_relay(*partition); --left) relay_next(*partition);
    partition->relay->listed = false;
    follow_up(*partition);
  }
}

void Engine::relay_next(Partition& partition) {
  Channel& channel = *partition.scheduler.pick(whole_queue());
  const Sequence sequence = *channel.ready.begin();
  const pb::Relay& settings = partition.settings().relay();
  const std::optional<Destination> target =
      directory_.locate(settings.queue_name(), delivery_channel(settings, channel.name, false), sequence);
  partition.scheduler.charge(channel, whole_queue(), 1);
  partition.spend_allowance(channel, 1, now_);
  partition.traffic.counts.set_received(partition.traffic.counts.received() + 1);
  if (target) {
    ++partition.relay->in_transit;
    return start_move(partition, sequence, *target, {.delivery = true});
  }
  note_failure(partition, pb::Failure::QUEUE_MISSING);
  if (!give_up(partition, sequence, pb::Failure::QUEUE_MISSING)) hold_back(partition, sequence);
}

// On the target's shard. A queue that holds little takes it even at the memory bound, or backlogs that had filled the
// memory could never drain.
Cause Engine::take_delivery(Partition& target, const pb::Send& delivery) {
  if (!has_memory_for_more(target) && target.totals().ready + target.totals().hidden >= messages_taken_at_bound)
    return pb::Failure::MEMORY_FULL;
  pb::Result result;
  send_one(target, delivery, delivery.entries(0), result);
  return cause_of(result.outcome());
}

// A refused message is back in the partition by now.
void Engine::end_delivery(Partition& partition, Sequence sequence, Cause refusal) {
  Relay& relay = *partition.relay;
  const bool stops_queue = refusal == pb::Failure::QUEUE_FULL || refusal == pb::Failure::MEMORY_FULL;
  if (refusal == pb::Failure::NONE) {
    note_delivered(partition);
    relay.pause = {};
    relay.window = std::min(relay.window + 1, relay_window_max);
  } else if (refusal != pb::Failure::OUT_OF_TURN) {
    note_failure(partition, refusal);
    if (is_temporary(refusal)) relay.refused_at = now_;
    if (stops_queue) {
      if (relay.resume_at <= now_) relay.pause = std::clamp(2 * relay.pause, pause_for_queue_min, pause_for_queue_max);
      relay.resume_at = now_ + relay.pause;
    } else if (is_temporary(refusal) || !give_up(partition, sequence, refusal)) {
      hold_back(partition, sequence);
    }
  }
  if (!stops_queue && refusal != pb::Failure::OUT_OF_TURN)
    relay.progress = std::min(relay.progress + 1, relay_window_max);
  relay.draining |= refusal != pb::Failure::NONE && partition.find(sequence) != nullptr;
  if (--relay.in_transit == 0 && std::exchange(relay.draining, false))
    relay.window = std::clamp(2 * std::exchange(relay.progress, 0), 1U, relay_window_max);
}

// This stops only the message's channel, and is not logged. The more channels are stopped, the longer each waits, so
// that together they try about twice a millisecond at most.
void Engine::hold_back(Partition& partition, Sequence sequence) {
  Message& message = *partition.find(sequence);
  const Millis spread{state_.shared.random.below(partition.totals().hidden + 1)};
  partition.reschedule(sequence, message, now_ + pause_for_channel_min + spread, message.receives);
}

}  // namespace sluice
