// Why the messages of a queue, or of some of its channels, wait.

#include "api/admin/explainer.h"
#include "api/admin/operations.h"
#include "catalog/relatives.h"

namespace sluice::admin {
namespace {

// The oldest selected message in this state, in the first partition that has one.
Task<std::optional<Delivery>> find_example(const Call& call, QueuePtr queue, pb::Peek::State state) {
  pb::Peek peek;
  select_channels(peek, call.selector());
  peek.set_state(state);
  peek.set_limit(1);
  peek.set_explain(true);
  AnswerRoom room(call.broker.memory().buffers);
  for (std::uint32_t partition = 0; partition < queue->partitions(); ++partition) {
    do {
      if (call.request.cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
      Peeked step = co_await call.broker.peek(queue, partition, peek, &room);
      if (!step.messages.empty()) co_return std::move(step.messages.front());
      peek.set_after(step.after);
    } while (peek.after() != 0);
  }
  co_return std::nullopt;
}

Task<> add_hidden(json::array& waits, const Call& call, QueuePtr queue, pb::Peek::State state, std::uint64_t messages) {
  if (messages == 0) co_return;
  const std::optional<Delivery> example = co_await find_example(call, queue, state);
  const bool delayed = state == pb::Peek::DELAYED;
  json::object entry;
  if (example && !example->waits.empty()) {
    Explainer explainer(call, queue);
    entry = co_await explainer.describe(example->waits.front(), 0, example->channel);
    entry.emplace("channel", example->channel);
    if (const std::string id = explainer.id_of(*example); !id.empty()) entry.emplace("id", id);
  } else {
    entry.emplace("text", delayed ? "Delayed." : "In flight, or on the way to another queue.");
  }
  entry["reason"] = delayed ? "delayed" : "inFlight";  // The count of delayed messages includes retry delays.
  entry.emplace("messages", messages);
  waits.emplace_back(std::move(entry));
}

}  // namespace

Task<json::object> explain_waits(const Call& call) {
  const QueuePtr queue = resolve_holder(call);
  const Selector selector = call.selector();
  const Waits summary = co_await call.broker.explain(queue, selector, call.request.cancellation);
  const pb::Counts counts = co_await call.broker.count(queue, selector);

  json::array waits;
  Explainer explainer(call, queue);
  for (const pb::Wait& wait : summary) {
    json::object entry = co_await explainer.describe(wait, wait.partition(), wait.channel());
    entry.emplace("channel", wait.channel());
    entry.emplace("messages", wait.messages());
    entry.emplace("channels", wait.channels());
    waits.emplace_back(std::move(entry));
  }
  co_await add_hidden(waits, call, queue, pb::Peek::IN_FLIGHT, counts.in_flight());
  co_await add_hidden(waits, call, queue, pb::Peek::DELAYED, counts.delayed());

  json::array groups;
  for (const Queue::FanOutTarget& taker : queue->takers()) {
    if (const QueuePtr group = call.broker.catalog().find(taker.queue))
      groups.emplace_back(public_name(call.broker.catalog(), *group));
  }
  json::object output;
  output.emplace("now", to_millis(Loop::current().now()));
  output.emplace("waits", std::move(waits));
  output.emplace("consumerGroups", std::move(groups));
  co_return output;
}

}  // namespace sluice::admin
