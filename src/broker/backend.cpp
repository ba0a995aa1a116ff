#include "broker/backend.h"

#include "async/await.h"
#include "model/refusal.h"

namespace sluice {
namespace {

Task<> ask_into(Backend& backend, const Queue& queue, pb::Command command, pb::Reply& reply) {
  reply = co_await ask_partition(backend, queue, std::move(command));
}

}  // namespace

Task<pb::Reply> ask_partition(Backend& backend, const Queue& queue, pb::Command command, AnswerRoom* room) {
  Queue::Gauge& gauge = queue.gauge(index_of(command.partition()));
  Pending<pb::Reply> pending;
  backend.submit(std::move(command), ReplyHandler(pending.resolver(), room));
  pb::Reply reply = co_await pending;
  if (reply.outcome() != pb::OK) throw Refusal(reply.outcome());
  if (queue.partitions() > 1) {
    gauge.ready_channels.store(reply.ready_channels(), std::memory_order_relaxed);
    gauge.newcomers.store(reply.demand().newcomers(), std::memory_order_relaxed);
    gauge.pick_share.store(reply.demand().picks(), std::memory_order_relaxed);
    gauge.bytes.store(reply.bytes(), std::memory_order_relaxed);
  }
  co_return reply;
}

Task<std::vector<pb::Reply>> ask_partitions(Backend& backend, const Queue& queue, std::vector<pb::Command> commands) {
  std::vector<pb::Reply> replies(commands.size());
  if (commands.size() == 1) {
    replies[0] = co_await ask_partition(backend, queue, std::move(commands[0]));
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
