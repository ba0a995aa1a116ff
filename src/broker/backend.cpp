#include "broker/backend.h"

#include <variant>

#include "async/await.h"
#include "model/refusal.h"

namespace sluice {
namespace {

void take_note(const Queue& queue, PartitionId partition, const pb::Reply& reply) {
  if (reply.outcome() != pb::OK) throw Refusal(reply.outcome());
  if (queue.partitions() == 1) return;
  Queue::Gauge& gauge = queue.gauge(index_of(partition));
  gauge.ready_channels.store(reply.ready_channels(), std::memory_order_relaxed);
  gauge.newcomers.store(reply.demand().newcomers(), std::memory_order_relaxed);
  gauge.pick_share.store(reply.demand().picks(), std::memory_order_relaxed);
  gauge.bytes.store(reply.bytes(), std::memory_order_relaxed);
}

Task<> ask_into(Backend& backend, const Queue& queue, pb::Command command, pb::Reply& reply) {
  reply = co_await ask_partition(backend, queue, std::move(command));
}

}  // namespace

Task<pb::Reply> ask_partition(Backend& backend, const Queue& queue, pb::Command command, AnswerRoom* room) {
  const PartitionId partition = command.partition();
  Pending<pb::Reply> pending;
  backend.submit(std::move(command), ReplyHandler(pending.resolver(), room));
  pb::Reply reply = co_await pending;
  take_note(queue, partition, reply);
  co_return reply;
}

Task<std::vector<pb::Reply>> ask_partitions(Backend& backend, const Queue& queue, std::vector<pb::Command> commands) {
  std::vector<pb::Reply> replies(commands.size());
  // The usual case, without the frames and the moves of the general one.
  if (commands.size() == 1) {
    const PartitionId partition = commands[0].partition();
    Pending<std::monostate> answered;
    backend.submit(std::move(commands[0]), [&replies, &answered](pb::Reply&& reply) {
      replies[0] = std::move(reply);
      answered.resolver()({});
    });
    co_await answered;
    take_note(queue, partition, replies[0]);
    co_return replies;
  }
  std::vector<Task<>> calls;
  calls.reserve(commands.size());
  for (std::size_t at = 0; at < commands.size(); ++at) {
    calls.push_back(ask_into(backend, queue, std::move(commands[at]), replies[at]));
  }
  co_await when_all(std::move(calls));
  co_return replies;
}

}  // namespace sluice
