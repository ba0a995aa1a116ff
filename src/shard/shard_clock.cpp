#include "shard/shard_clock.h"

namespace sluice {
namespace {

// 0 means that the time is unset.
std::int64_t shifted(std::int64_t time, Millis by) { return time == 0 ? 0 : time + by.count(); }

void shift_times(google::protobuf::RepeatedPtrField<pb::Wait>& waits, Millis by) {
  for (pb::Wait& wait : waits) {
    wait.set_since(shifted(wait.since(), by));
    wait.set_until(shifted(wait.until(), by));
  }
}

void shift_times(pb::DeliveryStatus& status, Millis by) {
  status.set_failing_since(shifted(status.failing_since(), by));
  if (status.has_last_failure()) status.mutable_last_failure()->set_at(shifted(status.last_failure().at(), by));
  for (pb::Losses::Entry& loss : *status.mutable_losses()->mutable_entries())
    loss.set_last_at(shifted(loss.last_at(), by));
}

}  // namespace

// The wall clock either kept its old offset or was corrected. Take the shorter downtime, which expires fewer messages.
std::optional<Millis> credible_downtime(Instant wall, Instant logged_time, Millis logged_lead) {
  std::optional<Millis> least;
  for (const Millis gap : {wall + logged_lead - logged_time, wall - logged_time}) {
    if (gap >= Millis{0} && gap <= least.value_or(downtime_max)) least = gap;
  }
  return least;
}

void shift_times(pb::Reply& reply, Millis by) {
  for (pb::Result& result : *reply.mutable_results()) result.set_time(shifted(result.time(), by));
  for (pb::Counts& counts : *reply.mutable_counts()) {
    counts.set_oldest_sent_at(shifted(counts.oldest_sent_at(), by));
    counts.set_oldest_ready_sent_at(shifted(counts.oldest_ready_sent_at(), by));
    counts.set_polled_at(shifted(counts.polled_at(), by));
  }
  if (reply.has_deliveries()) shift_times(*reply.mutable_deliveries(), by);
  shift_times(*reply.mutable_waits(), by);
  for (pb::Message& message : *reply.mutable_messages()) {
    message.set_retained_from(shifted(message.retained_from(), by));
    message.set_first_received_at(shifted(message.first_received_at(), by));
    message.set_hidden_until(shifted(message.hidden_until(), by));
    shift_times(*message.mutable_waits(), by);
  }
}

void shift_times(pb::Import& import, Millis by) {
  for (pb::Import::Entry& entry : *import.mutable_entries()) {
    entry.set_retained_from(shifted(entry.retained_from(), by));
    entry.set_first_received_at(shifted(entry.first_received_at(), by));
  }
}

}  // namespace sluice
