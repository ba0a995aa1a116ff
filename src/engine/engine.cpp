#include "engine/engine.h"

#include "engine/commands/aging.h"
#include "engine/commands/inspection.h"

namespace sluice {
namespace {

// A FIFO queue's new delay applies to its delayed messages too, unless they would then expire before they are due.
bool redelays(const pb::Settings& before, const pb::Settings& after) {
  return after.fifo() && after.delay_seconds() != before.delay_seconds() &&
         after.delay_seconds() < after.retention_seconds();
}

}  // namespace

Engine::Engine(Journal& journal, const Directory& directory, MemoryBudget& memory, std::uint64_t seed)
    : journal_(journal), directory_(directory), memory_(memory), state_(seed) {}

void Engine::replay(const pb::Facts& facts, SegmentId segment) {
  state_.replay(facts, segment);
  forget_replayed_ids(facts);
}

void Engine::start(Instant now) {
  started_at_ = now_ = now;
  for (const auto& [id, partition] : state_.partitions) {
    refresh(id, {});
    // Replay knows no separator, and a branch's caps hold only once all its channels have joined it.
    const bool has_branches = !partition->dropped && !partition->settings().channel_separator().empty();
    while (has_branches && partition->has_chores()) partition->do_chore();
    if (partition->relay) release_posts(*partition);
    follow_up(*partition);
  }
  resume_relays();
  advance(now);
}

Answer Engine::execute(const pb::Command& command, AnswerRoom* room) {
  Answer answer;
  answer.room = room;
  answer.partition = command.partition();
  if (command.has_import()) {
    import(command.import(), answer.reply);
    return answer;
  }
  if (command.has_refresh()) refresh(command.partition(), command.refresh());
  Partition* partition = find_live(command.partition());
  if (!partition) {
    answer.reply.set_outcome(pb::NO_SUCH_QUEUE);
    return answer;
  }
  const std::size_t leaving = state_.moves.leaving_count();
  dispatch(*partition, command, answer);
  // A purge also waits for earlier moves, so that a later purge of their target queue finds those messages there.
  answer.started_moves = state_.moves.leaving_count() > (command.has_purge() ? 0 : leaving);
  follow_up(*partition);
  answer.reply.set_ready_channels(partition->scheduler.ready_channels());
  answer.reply.set_bytes(partition->totals().bytes);
  if (partition->settings().partitions() > 1) {
    answer.reply.mutable_demand()->set_newcomers(partition->scheduler.waiting_newcomers());
    answer.reply.mutable_demand()->set_picks(static_cast<float>(partition->scheduler.pick_share()));
  }
  if (command.send().publish()) advance(now_);  // The deliveries then start in the frame that stores the message.
  return answer;
}

Engine::Readiness Engine::readiness(const Awakened& awakened) const {
  const Partition* holder = state_.find(awakened.partition);
  const Contender* found = holder ? holder->find_contender(awakened.name, awakened.is_branch) : nullptr;
  if (!found || !found->scheduled()) return Readiness::nothing;
  return first_closed(found->branch) ? Readiness::held_by_a_branch : Readiness::deliverable;
}

std::string_view Engine::blocker(PartitionId partition, const Selector& selector) const {
  const Partition* holder = state_.find(partition);
  const Branch* branch = holder ? holder->scheduler.blocker(selector) : nullptr;
  return branch ? std::string_view(branch->name) : std::string_view();
}

pb::Counts* Engine::traffic(PartitionId partition) {
  Partition* holder = state_.find(partition);
  if (holder) touch(*holder);
  return holder ? &holder->traffic.counts : nullptr;
}

std::optional<pb::Counts> Engine::sample(PartitionId id) {
  Partition* partition = state_.find(id);
  if (!partition || partition->dropped) return std::nullopt;
  partition->traffic.touched = false;
  pb::Reply reply;
  count(*partition, state_.moves, pb::Count::default_instance(), now_, reply);
  return std::move(*reply.mutable_counts(0));
}

void Engine::dispatch(Partition& partition, const pb::Command& command, Answer& answer) {
  pb::Reply& reply = answer.reply;
  switch (command.kind_case()) {
    case pb::Command::kSend: return send(partition, command.send(), reply);
    case pb::Command::kReceive: return receive(partition, command.receive(), answer);
    case pb::Command::kWatch: return watch(partition, command.watch(), reply);
    case pb::Command::kSettle: return settle(partition, command.settle(), reply);
    case pb::Command::kPurge: return purge(partition, command.purge(), reply);
    case pb::Command::kCount:
      if (partition.relay) *reply.mutable_deliveries() = partition.relay->status;
      return count(partition, state_.moves, command.count(), now_, reply);
    case pb::Command::kCountOlder: return count_older(partition, command.count_older(), now_, reply);
    case pb::Command::kListChannels: return list_channels(partition, command.list_channels(), now_, reply);
    case pb::Command::kRankChannels: return rank_channels(partition, command.rank_channels(), now_, reply);
    case pb::Command::kPeek: return peek(partition, command.peek(), answer);
    case pb::Command::kRedrive: return redrive(partition, command.redrive(), answer);
    case pb::Command::kExplain: return explain(partition, command.explain(), reply);
    case pb::Command::kIntervene: return intervene(partition, command.intervene(), reply);
    case pb::Command::kRefresh: return;
    case pb::Command::kHistory:
    case pb::Command::kImport:
    case pb::Command::kWithdraw:
    case pb::Command::KIND_NOT_SET: return reply.set_outcome(pb::UNAVAILABLE);
  }
}

// A partition costs nothing until its first use, when it takes its settings from the catalog.
Partition* Engine::find_live(PartitionId id) {
  Partition* partition = state_.find(id);
  if (partition) return partition->dropped ? nullptr : partition;
  if (!directory_.settings(queue_of(id))) return nullptr;
  partition = &state_.open(id);
  refresh(id, {});
  return partition->dropped ? nullptr : partition;
}

void Engine::refresh(PartitionId id, const pb::Refresh& request) {
  Partition* partition = state_.find(id);
  if (!partition || partition->dropped) return;
  const QueueId queue = queue_of(id);
  const std::optional<pb::Settings> settings = directory_.settings(queue);
  if (!settings) {
    record(id, [](pb::Fact& fact) { fact.mutable_dropped(); });
    return follow_up(*partition);
  }

  if (!partition->configured()) {
    partition->queue_memory = directory_.memory_of(queue);
    if (settings->has_relay()) open_relay(*partition, settings->relay());
    for (const pb::RuleChange& rule : directory_.rules(queue)) partition->set_rule(rule.selector(), rule.rule());
  } else if (redelays(partition->settings(), *settings)) {
    record(id, [&](pb::Fact& fact) {
      fact.mutable_redelayed()->set_delay_seconds(settings->delay_seconds());
      fact.mutable_redelayed()->set_at(to_millis(now_));
    });
  }
  for (const Selector& selector : request.rules()) partition->set_rule(selector, directory_.rule(queue, selector));
  partition->configure(*settings);
  do_first_chores(*partition);
}

void Engine::purge(Partition& partition, const pb::Purge& request, pb::Reply& reply) {
  pb::Count held;
  held.set_in_steps(true);
  for (const Selector& selector : request.selectors()) {
    *held.mutable_selector() = selector;
    count(partition, state_.moves, held, now_, reply);
    record(partition.id(), [&](pb::Fact& fact) { *fact.mutable_purged()->mutable_selector() = selector; });
  }
  if (!request.selectors().empty()) do_first_chores(partition);
  reply.set_purging(partition.purging());
}

void Engine::remove(Partition& partition, Sequence sequence) {
  record(partition.id(), [&](pb::Fact& fact) { fact.mutable_removed()->set_sequence(sequence); });
}

void Engine::discard(PartitionId id, Sequence sequence) {
  Partition* partition = state_.find(id);
  if (!partition || !partition->find(sequence)) return;
  remove(*partition, sequence);
  if (partition->relay) count_loss(*partition, pb::Failure::DAMAGED, false);
  follow_up(*partition);
}

void Engine::reschedule(Partition& partition, Sequence sequence, Instant until, bool backing_off) {
  record(partition.id(), [&](pb::Fact& fact) {
    fact.mutable_rescheduled()->set_sequence(sequence);
    fact.mutable_rescheduled()->set_until(to_millis(until));
    fact.mutable_rescheduled()->set_backing_off(backing_off);
  });
}

}  // namespace sluice
