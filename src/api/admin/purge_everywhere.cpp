// Purging some channels from a queue, its consumer groups and all their dead-letter queues.

#include "api/admin/operations.h"
#include "api/common/audit.h"
#include "catalog/relatives.h"

namespace sluice::admin {
namespace {

constexpr std::size_t queues_purged_max = 1000;

// A round takes each queue before its dead-letter queue. The second is for a message that was between two queues during
// the first, or went against that order, by a redrive or round a cycle.
constexpr int purge_rounds = 2;

Task<> purge_unless_deleted(const Call& call, QueuePtr queue, Selector selector) {
  try {
    co_await api::purge(call, std::move(queue), std::move(selector));
  } catch (const Refusal& refusal) {
    if (refusal.outcome() != pb::NO_SUCH_QUEUE) throw;
  }
}

}  // namespace

std::vector<QueuePtr> queues_purged_everywhere(const Call& call, const QueuePtr& queue) {
  const Selector selector = call.selector();
  // A forgotten selector must not empty dead-letter queues that other queues share.
  if (selector.kind() == Selector::ANY) throw aws::missing_parameter("channel or prefix");
  call.caller.require(auth::purging, *queue, selector);
  std::vector<QueuePtr> queues = downstream_of(call.broker.catalog(), queue, queues_purged_max);
  for (const QueuePtr& each : queues) {
    if (call.caller.may(auth::purging, *each, selector)) continue;
    // The caller may purge the queue that leads to this one, and so can already see its name there.
    throw Error(aws::errors::access_denied,
                "The key {} is not authorized to purge the dead-letter queue {}, so nothing was purged.",
                call.caller.key_id(), public_name(call.broker.catalog(), *each));
  }
  if (queues.size() > queues_purged_max) {
    throw Error(errors::conflict, "The dead-letter queues form a chain of over {}, so nothing was purged.",
                queues_purged_max);
  }
  return queues;
}

Task<json::object> purge_everywhere(const Call& call, QueuePtr queue) {
  const Selector selector = call.selector();
  const std::vector<QueuePtr> queues = queues_purged_everywhere(call, queue);

  // Counting first also finds a shard that is down before anything is deleted.
  json::array purged;
  std::uint64_t total = 0;
  for (const QueuePtr& each : queues) {
    const std::uint64_t messages = co_await count_held(call.broker, each, selector);
    json::object entry{{"queue", public_name(call.broker.catalog(), *each)}, {"messages", messages}};
    purged.emplace_back(std::move(entry));
    total += messages;
  }
  for (int round = 0; round < purge_rounds; ++round) {
    for (const QueuePtr& each : queues) co_await purge_unless_deleted(call, each, selector);
  }
  json::object output{{"messages", total}, {"purged", std::move(purged)}};
  co_return output;
}

}  // namespace sluice::admin
