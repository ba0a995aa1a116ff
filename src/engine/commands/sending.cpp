#include <map>

#include "engine/engine.h"

namespace sluice {

// The bytes that earlier entries of an all-or-nothing send would add to one partition.
struct Engine::Intake {
  std::uint64_t bytes = 0;
  std::map<std::string_view, std::uint64_t> by_channel;
};

void Engine::send(Partition& partition, const pb::Send& request, pb::Reply& reply) {
  if (!has_memory_for_more(partition)) return reply.set_outcome(pb::MEMORY_FULL);
  reply.mutable_results()->Reserve(request.entries_size());
  if (request.all_or_nothing() && refuse_unless_all_fit(partition, request, reply)) return;
  for (const pb::Send::Entry& entry : request.entries()) send_one(partition, request, entry, *reply.add_results());
}

Engine::Takers Engine::takers_of(Partition& partition, const pb::Send& request, const pb::Send::Entry& entry) {
  if (!request.fan_out()) return {&partition};
  Takers takers;
  for (const PartitionId id : entry.takers()) {
    Partition* taker = find_live(id);
    if (taker && std::find(takers.begin(), takers.end(), taker) == takers.end()) takers.push_back(taker);
  }
  return takers;
}

pb::Outcome Engine::check_room(Partition& taker, const pb::Send& request, const pb::Send::Entry& entry,
                               const Intake& earlier) {
  const pb::Settings& settings = taker.settings();
  const pb::Rule& rule = taker.rule_for(entry.channel());
  if (!entry.channel().empty() && (settings.has_channel_share_percent() || rule.has_bytes_max())) {
    std::uint64_t bytes = entry.size();
    if (const Channel* channel = taker.find_channel(entry.channel())) bytes += channel->bytes;
    if (const auto added = earlier.by_channel.find(entry.channel()); added != earlier.by_channel.end()) {
      bytes += added->second;
    }
    if (rule.has_bytes_max() && bytes > rule.bytes_max()) return pb::CHANNEL_FULL;
    const double share = static_cast<double>(settings.queue_bytes_max()) * settings.channel_share_percent() / 100;
    const bool shared_out = settings.has_channel_share_percent() && settings.channel_share_percent() < 100;
    if (shared_out && static_cast<double>(bytes) > share) return pb::CHANNEL_FULL;
  }
  if (!settings.has_queue_bytes_max()) return pb::OK;

  std::uint64_t bytes = entry.size() + earlier.bytes + taker.totals().bytes + request.bytes_elsewhere();
  if (settings.dead_letter().shares_capacity()) {
    const std::optional<Destination> target = directory_.locate(settings.dead_letter().queue_name(), {}, 0);
    if (const Partition* dead_letters = target ? state_.find(target->partition) : nullptr) {
      bytes += dead_letters->totals().bytes;
    }
  }
  return bytes > settings.queue_bytes_max() ? pb::QUEUE_FULL : pb::OK;
}

bool Engine::refuse_unless_all_fit(Partition& partition, const pb::Send& request, pb::Reply& reply) {
  std::map<PartitionId, Intake> intakes;
  for (const pb::Send::Entry& entry : request.entries()) {
    for (Partition* taker : takers_of(partition, request, entry)) {
      Intake& intake = intakes[taker->id()];
      if (const pb::Outcome outcome = check_room(*taker, request, entry, intake); outcome != pb::OK) {
        for (const pb::Send::Entry& refused : request.entries()) {
          pb::Result& result = *reply.add_results();
          result.set_outcome(outcome);
          result.set_at_fault(&refused == &entry);
        }
        return true;
      }
      intake.bytes += entry.size();
      intake.by_channel[entry.channel()] += entry.size();
    }
  }
  return false;
}

void Engine::send_one(Partition& partition, const pb::Send& request, const pb::Send::Entry& entry, pb::Result& result) {
  result.set_time(to_millis(now_));
  const std::string& key = entry.deduplication_key();
  if (const auto* original = key.empty() ? nullptr : partition.deduplication.find(key, now_)) {
    return result.set_sequence(original->value);
  }
  const Takers takers = takers_of(partition, request, entry);
  if (!request.all_or_nothing()) {
    for (Partition* taker : takers) {
      if (const pb::Outcome outcome = check_room(*taker, request, entry, {}); outcome != pb::OK) {
        return result.set_outcome(outcome);
      }
    }
  }

  const Sequence sequence = state_.last_sequence + 1;
  result.set_sequence(sequence);
  if (takers.empty()) {
    // No consumer group takes the message. Its id is still logged, so that it is never reused.
    return record(0, [&](pb::Fact& fact) {
      state_.save(*fact.mutable_counters());
      fact.mutable_counters()->set_last_sequence(sequence);
    });
  }

  const Seconds delay{entry.has_delay_seconds() ? entry.delay_seconds() : partition.settings().delay_seconds()};
  const Message message{.retained_from = now_,
                        .hidden_until = delay.count() == 0 ? Instant{} : now_ + delay,
                        .body = journal_.add_body(sequence, entry.body()),
                        .size = entry.size()};
  for (Partition* taker : takers) {
    record(taker->id(), [&](pb::Fact& fact) { describe(*fact.mutable_stored(), sequence, entry.channel(), message); });
    taker->traffic.counts.set_sent(taker->traffic.counts.sent() + 1);
    if (taker != &partition) follow_up(*taker);
  }
  if (key.empty()) return;
  record(partition.id(), [&](pb::Fact& fact) {
    pb::Deduplicating& remembered = *fact.mutable_deduplicating();
    remembered.set_key(key);
    remembered.set_until(to_millis(now_ + id_window));
    remembered.set_sequence(sequence);
  });
}

}  // namespace sluice
