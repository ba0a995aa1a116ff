#include <map>

#include "engine/engine.h"

namespace sluice {

void Engine::send(Partition& partition, const pb::Send& request, pb::Reply& reply) {
  if (!has_memory_for_more(partition)) return reply.set_outcome(pb::MEMORY_FULL);
  if (request.publish() && outruns_a_subscription(request)) return reply.set_outcome(pb::THROTTLED);
  reply.mutable_results()->Reserve(request.entries_size());
  if (request.all_or_nothing() && refuse_unless_all_fit(partition, request, reply)) return;
  for (const pb::Send::Entry& entry : request.entries()) send_one(partition, request, entry, *reply.add_results());
}

Engine::Takers Engine::takers_of(Partition& partition, const pb::Send& request, const pb::Send::Entry& entry) {
  if (!request.fan_out()) return {&partition};
  Takers takers;
  for (const PartitionId id : entry.takers()) {
    if (Partition* taker = find_live(id)) takers.push_back(taker);
  }
  std::ranges::sort(takers, {}, &Partition::id);
  takers.erase(std::unique(takers.begin(), takers.end()), takers.end());
  return takers;
}

pb::Outcome Engine::check_room(const Intake& intake, const pb::Send& request, const pb::Send::Entry& entry) {
  if (request.publish()) return pb::OK;  // A subscription past its bound gives up its oldest messages instead.
  if (!intake.channel_has_room(entry)) return pb::CHANNEL_FULL;
  const Partition& taker = intake.partition();
  const pb::Settings& settings = taker.settings();
  if (!settings.has_queue_bytes_max()) return pb::OK;

  std::uint64_t bytes = entry.size() + intake.bytes() + taker.totals().bytes + request.bytes_elsewhere();
  if (settings.dead_letter().shares_capacity()) {
    const std::optional<Destination> target = directory_.locate(settings.dead_letter().queue_name(), {}, 0);
    if (const Partition* dead_letters = target ? state_.find(target->partition) : nullptr) {
      bytes += dead_letters->totals().bytes;
    }
  }
  return bytes > settings.queue_bytes_max() ? pb::QUEUE_FULL : pb::OK;
}

// The pace is that of the partition which the send names, since rules do not reach consumer groups.
bool Engine::refuse_unless_all_fit(Partition& partition, const pb::Send& request, pb::Reply& reply) {
  Intake paced(partition);
  std::map<PartitionId, Intake> intakes;
  for (const pb::Send::Entry& entry : request.entries()) {
    pb::Outcome outcome = paced.keeps_pace(entry, now_) ? pb::OK : pb::THROTTLED;
    if (partition.has_rules()) paced.add(entry);
    for (const Partition* taker : takers_of(partition, request, entry)) {
      Intake& intake = intakes.try_emplace(taker->id(), *taker).first->second;
      if (outcome == pb::OK) outcome = check_room(intake, request, entry);
      intake.add(entry);
    }
    if (outcome == pb::OK) continue;
    for (const pb::Send::Entry& refused : request.entries()) {
      pb::Result& result = *reply.add_results();
      result.set_outcome(outcome);
      result.set_at_fault(&refused == &entry);
    }
    return true;
  }
  return false;
}

void Engine::send_one(Partition& partition, const pb::Send& request, const pb::Send::Entry& entry, pb::Result& result) {
  result.set_time(to_millis(now_));
  const std::string& key = entry.deduplication_key();
  if (const auto* original = key.empty() ? nullptr : partition.deduplication.find(key, now_)) {
    result.set_duplicate(true);
    return result.set_sequence(original->value);
  }
  const Takers takers = takers_of(partition, request, entry);
  if (!request.all_or_nothing()) {
    if (!Intake(partition).keeps_pace(entry, now_)) return result.set_outcome(pb::THROTTLED);
    for (const Partition* taker : takers) {
      if (const pb::Outcome outcome = check_room(Intake(*taker), request, entry); outcome != pb::OK) {
        return result.set_outcome(outcome);
      }
    }
  }
  spend_send_allowance(partition, entry.channel(), now_);

  const Sequence sequence = state_.last_sequence + 1;
  result.set_sequence(sequence);
  store_in(takers, partition, sequence, entry);
  if (request.publish()) partition.traffic.counts.set_sent(partition.traffic.counts.sent() + 1);
  if (key.empty()) return;
  record(partition.id(), [&](pb::Fact& fact) {
    pb::Deduplicating& remembered = *fact.mutable_deduplicating();
    remembered.set_key(key);
    remembered.set_until(to_millis(now_ + id_window));
    remembered.set_sequence(sequence);
  });
}

// `named` is the partition that the send names.
void Engine::store_in(const Takers& takers, Partition& named, Sequence sequence, const pb::Send::Entry& entry) {
  if (takers.empty()) {
    // No consumer group or subscription takes the message. Its id is still logged, so that it is never reused.
    return record(0, [&](pb::Fact& fact) {
      state_.save(*fact.mutable_counters());
      fact.mutable_counters()->set_last_sequence(sequence);
    });
  }

  const Seconds delay{entry.has_delay_seconds() ? entry.delay_seconds() : named.settings().delay_seconds()};
  const Message message{.retained_from = now_,
                        .hidden_until = delay.count() == 0 ? Instant{} : now_ + delay,
                        .body = journal_.add_body(sequence, entry.body()),
                        .size = entry.size()};
  for (Partition* taker : takers) {
    record(taker->id(), [&](pb::Fact& fact) { describe(*fact.mutable_stored(), sequence, entry.channel(), message); });
    taker->traffic.counts.set_sent(taker->traffic.counts.sent() + 1);
    if (taker != &named) follow_up(*taker);
  }
}

}  // namespace sluice
