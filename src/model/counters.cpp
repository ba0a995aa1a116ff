#include "model/counters.h"

#include <algorithm>
#include <array>

namespace sluice {
namespace {

using pb::Counts;

// clang-format off
constexpr auto counter_table = std::to_array<Counter>({
    {.kind = Counter::stock, .field = {&Counts::ready, &Counts::set_ready}, .member = "ready",
     .metric = "ready_messages", .help = "Messages that wait for a consumer.",
     .attribute = "ApproximateNumberOfMessages", .in_all = true},
    {.kind = Counter::stock, .field = {&Counts::in_flight, &Counts::set_in_flight}, .member = "inFlight",
     .metric = "in_flight_messages", .help = "Messages received and not yet deleted.",
     .attribute = "ApproximateNumberOfMessagesNotVisible", .in_all = true},
    {.kind = Counter::stock, .field = {&Counts::delayed, &Counts::set_delayed}, .member = "delayed",
     .metric = "delayed_messages", .help = "Messages that are not yet due.",
     .attribute = "ApproximateNumberOfMessagesDelayed", .in_all = true},
    {.kind = Counter::stock, .field = {&Counts::bytes, &Counts::set_bytes}, .member = "bytes",
     .metric = "stored_bytes", .help = "The size of the messages held.", .attribute = "StoredBytes"},
    {.kind = Counter::gauge, .field = {&Counts::channels, &Counts::set_channels}, .member = "channels",
     .metric = "channels", .help = "Channels that hold a message.", .attribute = "NumberOfChannels"},
    {.kind = Counter::total, .field = {&Counts::sent, &Counts::set_sent}, .member = "sent",
     .metric = "sent_messages_total", .help = "Messages sent, dead-lettered or redriven to the queue.",
     .label = "Sent", .column = "SENT/S"},
    {.kind = Counter::total, .field = {&Counts::received, &Counts::set_received}, .member = "received",
     .metric = "received_messages_total", .help = "Deliveries, repeated ones included.",
     .label = "Received", .column = "RECEIVED/S"},
    {.kind = Counter::total, .field = {&Counts::deleted, &Counts::set_deleted}, .member = "deleted",
     .metric = "deleted_messages_total", .help = "Messages that consumers deleted.",
     .label = "Deleted", .column = "DELETED/S"},
    {.kind = Counter::total, .field = {&Counts::empty_receives, &Counts::set_empty_receives}, .member = "emptyReceives",
     .metric = "empty_receives_total", .help = "Receives that returned nothing.",
     .label = "Empty receives", .column = "EMPTY/S"},
    {.kind = Counter::gauge, .field = {&Counts::parked_polls, &Counts::set_parked_polls}, .member = "parkedPolls",
     .metric = "parked_polls", .help = "Long polls that wait for a message.",
     .label = "Waiting polls", .column = "POLLS"},
});
// clang-format on

// A time of 0 means that there is no such message.
std::int64_t earlier_of(std::int64_t one, std::int64_t other) {
  return one == 0 || other == 0 ? one + other : std::min(one, other);
}

Millis age_of(std::int64_t sent_at, Instant now) {
  return sent_at == 0 ? Millis{0} : std::max(now - from_millis(sent_at), Millis{0});
}

}  // namespace

std::span<const Counter> all_counters() { return counter_table; }

void add_counts(Counts& sum, const Counts& part) {
  for (const Counter& counter : counter_table) (sum.*counter.field.write)(counter.in(sum) + counter.in(part));
  sum.set_processing_millis(std::max(sum.processing_millis(), part.processing_millis()));
  sum.set_polled_at(std::max(sum.polled_at(), part.polled_at()));
  sum.set_consumer_millis(sum.consumer_millis() + part.consumer_millis());
  sum.set_oldest_sent_at(earlier_of(sum.oldest_sent_at(), part.oldest_sent_at()));
  sum.set_oldest_ready_sent_at(earlier_of(sum.oldest_ready_sent_at(), part.oldest_ready_sent_at()));
}

Millis oldest_age(const Counts& counts, Instant now) { return age_of(counts.oldest_sent_at(), now); }
Millis oldest_ready_age(const Counts& counts, Instant now) { return age_of(counts.oldest_ready_sent_at(), now); }

double rank_of(const pb::Counts& counts, pb::RankChannels::Order order) {
  if (order == pb::RankChannels::BACKLOG) return static_cast<double>(counts.ready());
  if (order == pb::RankChannels::CONSUMER_TIME) return counts.consumer_millis();
  return -static_cast<double>(counts.oldest_sent_at() == 0 ? to_millis(never) : counts.oldest_sent_at());
}

}  // namespace sluice
