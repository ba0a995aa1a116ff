// The engine's part in deliveries over HTTP. An attempt is a lease, and the wait before the next is a retry delay.

#include "engine/engine.h"

namespace sluice {
namespace {

constexpr Seconds pause_for_room_among_moves{1};

}  // namespace

std::vector<PartitionId> Engine::take_postable() {
  for (const PartitionId id : postable_) {
    if (Partition* partition = state_.find(id); partition && partition->relay) partition->relay->listed = false;
  }
  return std::exchange(postable_, {});
}

bool Engine::has_message_to_post(PartitionId id) const {
  const Partition* partition = state_.find(id);
  return partition && !partition->dropped && partition->scheduler.has_match(whole_queue());
}

// Nothing will report on the attempts that were under way before a recovery, so they start again and do not count.
void Engine::release_posts(Partition& partition) {
  if (partition.totals().in_flight() == 0) return;
  std::vector<Sequence> leased;
  for (const auto& [sequence, message] : partition.messages()) {
    if (message->leased()) leased.push_back(sequence);
  }
  for (const Sequence sequence : leased)
    record(partition.id(), [&](pb::Fact& fact) { fact.mutable_unleased()->set_sequence(sequence); });
}

void Engine::end_post(PartitionId id, const PostReport& report) {
  using Sequel = PostReport::Sequel;
  Partition* partition = state_.find(id);
  const Message* message = partition ? partition->find(report.sequence) : nullptr;
  if (!message) return;
  note_job(*partition, *message->channel, now_ - report.took);
  if (report.sequel == Sequel::delivered) note_delivered(*partition);
  if (report.cause != pb::Failure::NONE) note_failure(*partition, report.cause, report.detail);

  const bool is_latest_attempt = message->leased() && message->receives == report.receives;
  if (report.sequel == Sequel::delivered || report.sequel == Sequel::forget) {
    remove(*partition, report.sequence);
  } else if (is_latest_attempt && report.sequel == Sequel::retry) {
    reschedule(*partition, report.sequence, now_ + report.retry_after, true);
  } else if (is_latest_attempt && !give_up(*partition, report.sequence, report.cause)) {
    reschedule(*partition, report.sequence, now_ + pause_for_room_among_moves, true);
  }
  follow_up(*partition);
}

}  // namespace sluice
