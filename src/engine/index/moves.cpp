#include "engine/index/moves.h"

#include <algorithm>

namespace sluice {

const OutgoingMove* Moves::find(PartitionId partition, Sequence sequence) const {
  const auto entry = by_message_.find({partition, sequence});
  return entry == by_message_.end() ? nullptr : entry->second;
}

void Moves::note_started(const pb::Move& move) {
  std::uint64_t& last = outbound_[move.target_shard()].last_started;
  last = std::max(last, move.number());
}

void Moves::add(OutgoingMove leaving) {
  const ShardId target = leaving.move.target_shard();
  const std::uint64_t number = leaving.move.number();
  take(target, number);  // The cleaner's copy replaces the original.
  leaving.message.channel = nullptr;
  leaving.message.hidden_until = {};
  usage_.add(leaving.message.body, leaving.channel);
  const OutgoingMove& added = outbound_[target].unsettled.emplace(number, std::move(leaving)).first->second;
  outbound_[target].deliveries += added.move.delivery();
  deliveries_ += added.move.delivery();
  by_message_[{added.partition, added.sequence}] = &added;
}

std::optional<OutgoingMove> Moves::take(ShardId target, std::uint64_t number) {
  auto node = outbound_[target].unsettled.extract(number);
  if (!node) return std::nullopt;
  const OutgoingMove& leaving = node.mapped();
  usage_.remove(leaving.message.body, leaving.channel);
  outbound_[target].deliveries -= leaving.move.delivery();
  deliveries_ -= leaving.move.delivery();
  by_message_.erase({leaving.partition, leaving.sequence});
  return std::move(node.mapped());
}

void Moves::note_answered(const pb::MoveAnswered& fact) {
  Inbound& stream = inbound_[fact.source_shard()];
  stream.last_answered = fact.number();
  stream.settled_below = std::max(stream.settled_below, fact.settled_below());
  stream.refused.erase(stream.refused.begin(), stream.refused.lower_bound(fact.settled_below()));
  if (fact.refused()) stream.refused.insert(fact.number());
}

void Moves::save(pb::Counters& counters) const {
  for (const auto& [target, stream] : outbound_) {
    pb::Counters::Outbound& saved = *counters.add_outbound();
    saved.set_target_shard(target);
    saved.set_last_started(stream.last_started);
  }
  for (const auto& [source, stream] : inbound_) {
    pb::Counters::Inbound& saved = *counters.add_inbound();
    saved.set_source_shard(source);
    saved.set_last_answered(stream.last_answered);
    saved.mutable_refused()->Add(stream.refused.begin(), stream.refused.end());
  }
}

void Moves::restore(const pb::Counters& counters) {
  for (const auto& saved : counters.outbound()) outbound_[saved.target_shard()].last_started = saved.last_started();
  for (const auto& saved : counters.inbound()) {
    Inbound& stream = inbound_[saved.source_shard()];
    stream.last_answered = saved.last_answered();
    stream.refused = {saved.refused().begin(), saved.refused().end()};
  }
}

}  // namespace sluice
