#include "cluster/transport/validation.h"

#include <algorithm>

#include "model/topics.h"

namespace sluice::cluster {
namespace {

// Each is far above what any front end asks for, and low enough that no sum or frame overflows.
constexpr int call_entries_max = 10'000;
static_assert(subscriptions_per_topic_max <= call_entries_max);
constexpr std::uint32_t bodies_asked_max = 1000;
constexpr std::size_t channel_id_bytes_max = 1024;
constexpr std::size_t holder_bytes_max = 1024;
constexpr std::size_t body_bytes_max = std::size_t{4} * message_bytes_max;
constexpr std::int64_t time_millis_max = std::int64_t{1} << 47;

template <class List, class Check>
bool each(const List& list, Check check) {
  return list.size() <= call_entries_max && std::all_of(list.begin(), list.end(), check);
}

bool is_time(std::int64_t millis) { return -time_millis_max < millis && millis < time_millis_max; }
bool is_hashed_id(const std::string& key) { return key.empty() || key.size() == hashed_id_bytes; }

bool is_selector(const Selector& selector) {
  return Selector::Kind_IsValid(selector.kind()) && (selector.kind() != Selector::ANY || selector.text().empty());
}

// A queue that this node does not know is left to the shard, which tells a deleted one from one that is too new.
bool is_on_shard(PartitionId partition, ShardId shard, const Catalog& catalog) {
  const QueuePtr queue = catalog.find(queue_of(partition));
  return !queue || (index_of(partition) < queue->partitions() && queue->shard_of(index_of(partition)) == shard);
}

template <class Entry>
bool is_storable(const Entry& entry) {
  return entry.channel().size() <= channel_id_bytes_max && entry.body().size() <= body_bytes_max &&
         entry.size() <= body_bytes_max;
}

bool is_send(const pb::Send& send, ShardId shard, const Catalog& catalog) {
  return each(send.entries(), [&](const pb::Send::Entry& entry) {
    return is_storable(entry) && !entry.body().empty() && is_hashed_id(entry.deduplication_key()) &&
           each(entry.takers(), [&](PartitionId taker) { return is_on_shard(taker, shard, catalog); });
  });
}

// A parked receive that may take nothing would try again without pause.
bool is_receive(const pb::Receive& receive) {
  return is_selector(receive.selector()) && is_hashed_id(receive.attempt_key()) &&
         receive.holder().size() <= holder_bytes_max && receive.limit() <= bodies_asked_max &&
         (receive.limit() > 0 || receive.wait_millis() == 0);
}

bool is_settle(const pb::Settle& settle) {
  return pb::Settle::Action_IsValid(settle.action()) && pb::Strictness_IsValid(settle.strictness()) &&
         each(settle.granted(), is_selector) && each(settle.denied(), is_selector) &&
         each(settle.entries(), [](const pb::Settle::Entry& entry) {
           return is_time(entry.received_at()) && is_time(entry.first_lease_end());
         });
}

bool is_peek(const pb::Peek& peek) {
  return pb::Peek::State_IsValid(peek.state()) && peek.limit() <= bodies_asked_max && is_selector(peek.prefix()) &&
         peek.sequences_size() <= call_entries_max && peek.unpolled_millis() < time_millis_max;
}

bool is_wait(const pb::Wait& wait) {
  return pb::Wait::Reason_IsValid(wait.reason()) && is_time(wait.since()) && is_time(wait.until()) &&
         is_selector(wait.rule());
}

bool is_import(const pb::Import& import, ShardId shard, const Catalog& catalog) {
  return import.source_shard() < shards_max &&
         each(
             import.entries(),
             [&](const pb::Import::Entry& entry) {
               return is_storable(entry) && is_on_shard(entry.partition(), shard, catalog) &&
                      is_time(entry.retained_from()) && is_time(entry.first_received_at()) &&
                      pb::Failure::Cause_IsValid(entry.withheld()) &&
                      (!entry.has_delivery() ||
                       (entry.delivery().entries_size() == 1 && is_send(entry.delivery(), shard, catalog)));
             });
}

bool is_status(const pb::DeliveryStatus& status) {
  const auto is_cause = [](pb::Failure::Cause cause) {
    return cause != pb::Failure::NONE && pb::Failure::Cause_IsValid(cause);
  };
  return is_time(status.failing_since()) && is_time(status.last_failure().at()) &&
         (!status.has_last_failure() || is_cause(status.last_failure().cause())) &&
         each(status.losses().entries(),
              [&](const pb::Losses::Entry& loss) { return is_cause(loss.cause()) && is_time(loss.last_at()); });
}

bool has_sound_values(const pb::Reply& reply) {
  const auto is_result = [](const pb::Result& one) {
    return pb::Outcome_IsValid(one.outcome()) && is_time(one.time()) && pb::Failure::Cause_IsValid(one.refusal());
  };
  const auto is_counts = [](const pb::Counts& one) {
    return is_time(one.oldest_sent_at()) && is_time(one.oldest_ready_sent_at()) && is_time(one.polled_at());
  };
  const auto is_message = [](const pb::Message& one) {
    return each(one.waits(), is_wait) &&
           std::ranges::all_of(
               std::initializer_list<std::int64_t>{one.retained_from(), one.first_received_at(), one.hidden_until(),
                                                   one.received_at(), one.first_lease_end()},
               is_time);
  };
  return pb::Outcome_IsValid(reply.outcome()) && each(reply.results(), is_result) && each(reply.counts(), is_counts) &&
         each(reply.messages(), is_message) && each(reply.waits(), is_wait) && is_status(reply.deliveries());
}

}  // namespace

bool is_well_formed(const pb::Command& command, const Catalog& catalog) {
  const ShardId shard = command.shard();
  if (shard >= shards_max || !is_on_shard(command.partition(), shard, catalog)) return false;
  switch (command.kind_case()) {
    case pb::Command::kSend: return is_send(command.send(), shard, catalog);
    case pb::Command::kReceive: return is_receive(command.receive());
    case pb::Command::kWatch: return is_selector(command.watch().selector());
    case pb::Command::kWithdraw: return true;
    case pb::Command::kSettle: return is_settle(command.settle());
    case pb::Command::kPurge: return each(command.purge().selectors(), is_selector);
    case pb::Command::kCount: return is_selector(command.count().selector());
    case pb::Command::kHistory: return is_time(command.history().from());
    case pb::Command::kCountOlder: return true;
    case pb::Command::kListChannels:
      return is_selector(command.list_channels().selector()) && command.list_channels().limit() <= call_entries_max;
    case pb::Command::kRankChannels:
      return is_selector(command.rank_channels().selector()) &&
             pb::RankChannels::Order_IsValid(command.rank_channels().order());
    case pb::Command::kPeek: return is_peek(command.peek());
    case pb::Command::kExplain:
      return is_selector(command.explain().selector()) && command.explain().unpolled_millis() < time_millis_max;
    case pb::Command::kIntervene:
      return pb::Intervene::Action_IsValid(command.intervene().action()) && is_selector(command.intervene().selector());
    case pb::Command::kRedrive:
      return command.redrive().entries_size() <= (command.redrive().followed() ? 1 : call_entries_max);
    case pb::Command::kImport: return is_import(command.import(), shard, catalog);
    case pb::Command::kRefresh:  // Each node refreshes only its own shards.
    case pb::Command::KIND_NOT_SET: break;
  }
  return false;
}

bool is_answer_to(const pb::Command& command, const pb::Reply& reply) {
  if (!has_sound_values(reply)) return false;
  if (reply.outcome() != pb::OK) return true;
  if (command.has_send()) return reply.results_size() == command.send().entries_size();
  if (command.has_settle()) return reply.results_size() == command.settle().entries_size();
  if (command.has_count_older()) return reply.peek_after() == 0 || reply.peek_after() > command.count_older().after();
  if (command.has_redrive()) return reply.results_size() == command.redrive().entries_size();
  if (command.has_intervene()) return reply.results_size() == 1;
  if (command.has_history()) return is_time(reply.history_from()) && reply.history_step_seconds() != 0;
  if (command.has_import()) return reply.results_size() <= command.import().entries_size();
  return !command.has_count() || !reply.counts().empty();
}

}  // namespace sluice::cluster
