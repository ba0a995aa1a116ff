#include "engine/index/state.h"

#include <algorithm>
#include <limits>

#include "base/check.h"

namespace sluice {
namespace {

constexpr std::uint32_t receives_here_max = std::numeric_limits<decltype(Message::receives_here)>::max();

// What a Stored fact means when it has no receives_here. Release 1 wrote none, so its dead letters start afresh.
std::uint32_t usual_receives_here(bool backdated, std::uint32_t receives) {
  return backdated ? 0 : std::min(receives, receives_here_max);
}

void apply_leased(Partition& partition, const pb::Leased& fact) {
  Message* message = partition.find(fact.sequence());
  if (!message) return;
  if (message->receives == 0) message->first_received_at = from_millis(fact.at());
  if (message->receives_here < receives_here_max) ++message->receives_here;
  partition.reschedule(fact.sequence(), *message, from_millis(fact.until()), message->receives + 1);
}

void apply_rescheduled(Partition& partition, const pb::Rescheduled& fact) {
  Message* message = partition.find(fact.sequence());
  if (message)
    partition.reschedule(fact.sequence(), *message, from_millis(fact.until()), message->receives, fact.backing_off());
}

void apply_unleased(Partition& partition, const pb::Unleased& fact) {
  Message* message = partition.find(fact.sequence());
  if (!message || message->receives == 0) return;  // A salvaged log may lack the lease.
  partition.reschedule(fact.sequence(), *message, {}, message->receives - 1);
  if (message->receives_here != 0) --message->receives_here;
  if (message->receives == 0) message->first_received_at = {};
}

void apply_removed(Partition& partition, const pb::Removed& fact) {
  if (partition.find(fact.sequence())) partition.erase(fact.sequence());
}

void forget_losses(Partition& partition, Usage& usage) {
  if (partition.relay && partition.relay->losses_segment != 0)
    usage.remove_bodiless(std::exchange(partition.relay->losses_segment, 0));
}

void apply_losses(Partition& partition, const pb::Losses& fact, SegmentId segment, Usage& usage) {
  forget_losses(partition, usage);
  if (!partition.relay) partition.relay = std::make_unique<Relay>();
  *partition.relay->status.mutable_losses() = fact;
  usage.add_bodiless(partition.relay->losses_segment = segment);
}

void apply_dropped(Partition& partition, Usage& usage) {
  forget_losses(partition, usage);
  partition.purge({});
  partition.dropped = true;
}

}  // namespace

void State::apply(const pb::Fact& fact, SegmentId segment) {
  const PartitionId id = fact.partition();
  switch (fact.kind_case()) {
    case pb::Fact::kStored: return apply_stored(id, fact.stored(), segment);
    case pb::Fact::kLeased: return apply_leased(open(id), fact.leased());
    case pb::Fact::kRemoved: return apply_removed(open(id), fact.removed());
    case pb::Fact::kRescheduled: return apply_rescheduled(open(id), fact.rescheduled());
    case pb::Fact::kUnleased: return apply_unleased(open(id), fact.unleased());
    case pb::Fact::kPurged: return open(id).purge(fact.purged().selector());
    case pb::Fact::kDropped: return apply_dropped(open(id), shared.usage);
    case pb::Fact::kRedelayed:
      return open(id).redelay(
          {Seconds{fact.redelayed().delay_seconds()}, from_millis(fact.redelayed().at()), last_sequence});
    case pb::Fact::kDeduplicating: {
      const pb::Deduplicating& remembered = fact.deduplicating();
      return open(id).deduplication.put(remembered.key(),
                                        {remembered.sequence(), from_millis(remembered.until()), segment});
    }
    case pb::Fact::kAttempted: {
      const pb::Attempted& remembered = fact.attempted();
      return open(id).attempts.put(remembered.key(), {remembered, from_millis(remembered.until()), segment});
    }
    case pb::Fact::kMoveStarted: return apply_move_started(id, fact.move_started());
    case pb::Fact::kMoveAnswered: return moves.note_answered(fact.move_answered());
    case pb::Fact::kMoveSettled: return apply_move_settled(fact.move_settled());
    case pb::Fact::kLosses: return apply_losses(open(id), fact.losses(), segment, shared.usage);
    case pb::Fact::kCounters: last_sequence = fact.counters().last_sequence(); return moves.restore(fact.counters());
    case pb::Fact::KIND_NOT_SET: require(false);  // parse_facts refuses these.
  }
}

void State::replay(const pb::Facts& facts, SegmentId segment) {
  for (const pb::Fact& fact : facts.facts()) {
    apply(fact, segment);
    if (!fact.has_purged() && !fact.has_dropped() && !fact.has_redelayed()) continue;
    for (Partition& partition = open(fact.partition()); partition.has_chores();) partition.do_chore();
  }
}

Partition* State::find(PartitionId id) const {
  const auto entry = partitions.find(id);
  return entry == partitions.end() ? nullptr : entry->second.get();
}

Partition& State::open(PartitionId id) {
  std::unique_ptr<Partition>& partition = partitions[id];
  if (!partition) partition = std::make_unique<Partition>(id, shared);
  return *partition;
}

void State::save(pb::Counters& counters) const {
  counters.set_last_sequence(last_sequence);
  moves.save(counters);
}

void State::apply_stored(PartitionId id, const pb::Stored& fact, SegmentId segment) {
  const std::uint32_t receives_here =
      fact.has_receives_here() ? fact.receives_here() : usual_receives_here(fact.backdated(), fact.receives());
  const Message message{.retained_from = from_millis(fact.retained_from()),
                        .hidden_until = from_millis(fact.hidden_until()),
                        .first_received_at = from_millis(fact.first_received_at()),
                        .body = {segment, fact.body_offset(), fact.body_bytes()},
                        .size = fact.size(),
                        .receives = fact.receives(),
                        .receives_here = static_cast<std::uint16_t>(receives_here),
                        .backdated = fact.backdated(),
                        .backing_off = fact.backing_off()};
  if (fact.has_move()) {
    // A log that is being salvaged may lack the start of the move.
    if (Partition* home = find(id); home && home->find(fact.sequence())) home->erase(fact.sequence());
    return moves.add({id, fact.sequence(), fact.channel(), message, fact.move()});
  }

  Partition& partition = open(id);
  Message* original = fact.sequence() > last_sequence ? nullptr : partition.find(fact.sequence());
  last_sequence = std::max(last_sequence, fact.sequence());
  if (original) {
    partition.relocate(*original, message.body);  // The cleaner's copy: only the body's location is new.
  } else {
    partition.insert(fact.sequence(), fact.channel(), message);
  }
}

void State::apply_move_started(PartitionId id, const pb::MoveStarted& fact) {
  moves.note_started(fact.move());
  Partition& partition = open(id);
  const Message* message = partition.find(fact.sequence());
  if (!message) return;
  moves.add({id, fact.sequence(), message->channel->name, *message, fact.move()});
  partition.erase(fact.sequence());
}

void State::apply_move_settled(const pb::MoveSettled& fact) {
  const std::optional<OutgoingMove> leaving = moves.take(fact.target_shard(), fact.number());
  if (!leaving || !fact.returned()) return;
  Partition& home = open(leaving->partition);
  if (!home.find(leaving->sequence)) home.insert(leaving->sequence, leaving->channel, leaving->message);
}

void describe(pb::Stored& fact, Sequence sequence, std::string_view channel, const Message& message) {
  fact.set_sequence(sequence);
  if (!channel.empty()) fact.mutable_channel()->assign(channel);
  fact.set_body_offset(message.body.offset);
  fact.set_body_bytes(message.body.bytes);
  fact.set_size(message.size);
  fact.set_retained_from(to_millis(message.retained_from));
  fact.set_hidden_until(to_millis(message.hidden_until));
  fact.set_receives(message.receives);
  fact.set_first_received_at(to_millis(message.first_received_at));
  fact.set_backdated(message.backdated);
  fact.set_backing_off(message.backing_off);
  if (message.receives_here != usual_receives_here(message.backdated, message.receives))
    fact.set_receives_here(message.receives_here);
}

}  // namespace sluice
