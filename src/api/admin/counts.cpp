// Counting what a purge, a deletion or a shorter retention would take, so that whoever asks for one can be told first.

#include "api/admin/operations.h"
#include "catalog/relatives.h"
#include "model/limits.h"

namespace sluice::admin {
namespace {

std::vector<QueuePtr> queues_counted(const Call& call, const QueuePtr& queue) {
  const bool hidden = call.choice("hidden", {"false", "true"}) == 1;
  if (call.choice("everywhere", {"false", "true"}) == 1) return queues_purged_everywhere(call, queue);
  return hidden ? family_of(call.broker.catalog(), queue) : std::vector{queue};
}

}  // namespace

Task<std::uint64_t> count_held(Broker& broker, QueuePtr queue, Selector selector) {
  const pb::Counts counts = co_await broker.count(std::move(queue), std::move(selector));
  co_return counts.ready() + counts.in_flight() + counts.delayed();
}

Task<json::object> count_messages(const Call& call) {
  const std::vector<QueuePtr> queues = queues_counted(call, resolve_queue(call));
  const Selector selector = call.selector();
  const Seconds age{call.number("olderThan", 0, retention_seconds_max)};
  if (age != Seconds{0} && selector.kind() != Selector::ANY)
    throw aws::invalid_parameter("olderThan", call.text("olderThan"), "It cannot go with channel or prefix.");
  json::array counts;
  for (const QueuePtr& each : queues) {
    Task<std::uint64_t> counting = age == Seconds{0} ? count_held(call.broker, each, selector)
                                                     : call.broker.count_older(each, age, call.request.cancellation);
    const std::uint64_t messages = co_await std::move(counting);
    json::object entry{{"queue", public_name(call.broker.catalog(), *each)}, {"messages", messages}};
    counts.emplace_back(std::move(entry));
  }
  json::object output{{"counts", std::move(counts)}};
  co_return output;
}

}  // namespace sluice::admin
