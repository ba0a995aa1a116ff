// The bound on a subscription's backlog, and the account of all that it fails to deliver.

#include <algorithm>

#include "engine/engine.h"
#include "model/topics.h"

namespace sluice {
namespace {

constexpr std::uint64_t backlogs_per_index = 8;
constexpr Seconds refusal_remembered_for{10};
constexpr Millis pause_before_giving_up{100};

}  // namespace

// A backlog may take no more memory than its topic has left of half the index. So however many subscribers are dead,
// they come to equal shares and leave room for the others.
bool Engine::at_bound(const Partition& partition, std::uint64_t bytes_max) const {
  const std::uint64_t of_topic = memory_.index_bytes_max / 2;
  const std::uint64_t left = of_topic - std::min(of_topic, partition.queue_memory ? partition.queue_memory->used() : 0);
  const Totals& totals = partition.totals();
  return totals.ready + totals.hidden > backlog_messages_max || totals.bytes > bytes_max ||
         memory_held_by(partition) > std::min(left, memory_.index_bytes_max / backlogs_per_index);
}

// Its queue takes all that it is given, and only the server is behind. Publishers then wait, and nothing is lost.
bool Engine::is_outrun(const Partition& partition) const {
  return (partition.relay->in_transit != 0 || may_relay(partition)) &&
         partition.relay->refused_at + refusal_remembered_for <= now_;
}

bool Engine::must_shed(const Partition& partition) const {
  return partition.messages().size() > 1 && at_bound(partition, partition.settings().queue_bytes_max()) &&
         !is_outrun(partition);
}

// A subscriber that lowers its own bound must not slow the publishers by that.
bool Engine::outruns_a_subscription(const pb::Send& request) const {
  const auto is_full = [this](PartitionId id) {
    const Partition* taker = state_.find(id);
    return taker && taker->relay && !taker->dropped && is_outrun(*taker) &&
           at_bound(*taker, std::max(taker->settings().queue_bytes_max(), backlog_bytes_default));
  };
  return std::any_of(request.entries().begin(), request.entries().end(), [&](const pb::Send::Entry& entry) {
    return std::any_of(entry.takers().begin(), entry.takers().end(), is_full);
  });
}

// Dead-letters the message, or drops it. Returns false if it has to stay until there is room for its move.
bool Engine::give_up(Partition& partition, Sequence sequence, Cause cause) {
  const pb::Settings& settings = partition.settings();
  const std::string_view channel = delivery_channel(settings.relay(), partition.find(sequence)->channel->name, true);
  const std::optional<Destination> target = directory_.locate(settings.dead_letter().queue_name(), channel, sequence);
  // A dead-letter queue refuses nothing, and an overflow has no end, so it could take the last of the memory.
  const bool spares_memory =
      cause == pb::Failure::BACKLOG_FULL && memory_.index.room() < memory_.index.limit() / backlogs_per_index;
  if (!target || spares_memory) {
    remove(partition, sequence);
    count_loss(partition, cause, false);
  } else if (has_room_for_move(target->shard)) {
    start_move(partition, sequence, *target, {.dead_letter = true, .failure = cause});
  } else {
    partition.relay->give_up_at = now_ + pause_before_giving_up;
    return false;
  }
  return true;
}

void Engine::note_failure(Partition& partition, Cause cause, std::string_view detail) const {
  pb::DeliveryStatus& status = partition.relay->status;
  status.set_failed_attempts(status.failed_attempts() + 1);
  if (status.failing_since() == 0) status.set_failing_since(to_millis(now_));
  pb::Failure& failure = *status.mutable_last_failure();
  failure.set_cause(cause);
  failure.set_detail(detail.data(), detail.size());
  failure.set_at(to_millis(now_));
}

void Engine::note_delivered(Partition& partition) {
  partition.traffic.counts.set_deleted(partition.traffic.counts.deleted() + 1);
  partition.relay->status.clear_failing_since();
}

void Engine::count_loss(Partition& partition, Cause cause, bool dead_lettered) {
  if (!dead_lettered) last_drop_ = {partition.id(), cause};
  record(partition.id(), [&](pb::Fact& fact) {
    auto& entries = *(*fact.mutable_losses() = partition.relay->status.losses()).mutable_entries();
    const auto found = std::find_if(entries.begin(), entries.end(), [&](auto& each) { return each.cause() == cause; });
    pb::Losses::Entry& entry = found == entries.end() ? *entries.Add() : *found;
    entry.set_cause(cause);
    entry.set_last_at(to_millis(now_));
    dead_lettered ? entry.set_dead_lettered(entry.dead_lettered() + 1) : entry.set_dropped(entry.dropped() + 1);
  });
}

}  // namespace sluice
