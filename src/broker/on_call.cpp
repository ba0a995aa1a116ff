// What an operator asks of a queue: why its messages wait, and to act on some of them.

#include <algorithm>
#include <tuple>

#include "broker/broker.h"
#include "broker/scatter.h"
#include "model/format_gate.h"

namespace sluice {
namespace {

Task<pb::Reply> intervene(Backend& backend, const Queue& queue, Place place, pb::Intervene::Action action) {
  require_format_level(backend.catalog().format_level(), on_call_level, "Acting on one message");
  pb::Command command = command_for(queue, place.partition);
  command.mutable_intervene()->set_action(action);
  command.mutable_intervene()->set_sequence(place.sequence);
  return ask_partition(backend, queue, std::move(command));
}

}  // namespace

void select_channels(pb::Peek& peek, const Selector& selector) {
  if (selector.kind() == Selector::EXACT) peek.set_channel(selector.text());
  if (selector.kind() == Selector::PREFIX) *peek.mutable_prefix() = selector;
}

Task<std::optional<Millis>> Broker::time_unpolled(QueuePtr queue) {
  if (queue->partitions() == 1) co_return std::nullopt;
  const pb::Counts counts = co_await count(std::move(queue), whole_queue());
  if (counts.polled_at() == 0) co_return std::nullopt;
  co_return std::max(Loop::current().now() - from_millis(counts.polled_at()), Millis{0});
}

Task<Waits> Broker::explain(QueuePtr queue, Selector selector, Cancellation& cancellation) {
  require_format_level(catalog().format_level(), on_call_level, "Explaining why messages wait");
  const std::optional<Millis> unpolled = co_await time_unpolled(queue);
  Waits summary;
  // One step at a time, as in rank_channels.
  for (pb::Command& step : commands_for(*queue, selector)) {
    pb::Explain& request = *step.mutable_explain();
    *request.mutable_selector() = selector;
    if (unpolled) request.set_unpolled_millis(unpolled->count());
    do {
      if (cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
      pb::Reply reply = co_await ask_partition(backend_, *queue, step);
      for (pb::Wait& wait : *reply.mutable_waits()) {
        wait.set_partition(index_of(step.partition()));
        add_to_summary(summary, wait);
      }
      request.set_from(reply.next_channel());
    } while (!request.from().empty());
  }
  const auto order = [](const pb::Wait* wait) {
    return std::tuple(-static_cast<std::int64_t>(wait->messages()), wait->reason(), wait->channel());
  };
  std::sort(summary.pointer_begin(), summary.pointer_end(),
            [&](const pb::Wait* left, const pb::Wait* right) { return order(left) < order(right); });
  co_return summary;
}

Task<bool> Broker::remove_message(QueuePtr queue, Place place) {
  const pb::Reply reply = co_await intervene(backend_, *queue, place, pb::Intervene::REMOVE);
  co_return reply.results(0).outcome() == pb::OK;
}

Task<std::optional<bool>> Broker::release_message(QueuePtr queue, Place place) {
  const pb::Reply reply = co_await intervene(backend_, *queue, place, pb::Intervene::RELEASE);
  if (reply.results(0).outcome() != pb::OK) co_return std::nullopt;
  co_return reply.released() != 0;
}

Task<Redriven> Broker::redrive_message(QueuePtr queue, Place place, std::string destination) {
  require_format_level(catalog().format_level(), on_call_level, "Acting on one message");
  pb::Command command = command_for(*queue, place.partition);
  command.mutable_redrive()->set_followed(true);
  pb::Redrive::Entry& entry = *command.mutable_redrive()->add_entries();
  entry.set_sequence(place.sequence);
  entry.set_queue_name(std::move(destination));
  const pb::Reply reply = co_await ask_partition(backend_, *queue, std::move(command));
  co_return Redriven{reply.results(0).outcome(), reply.results(0).moved_as()};
}

Task<std::uint64_t> Broker::release_channels(QueuePtr queue, Selector selector) {
  require_format_level(catalog().format_level(), on_call_level, "Releasing messages");
  std::uint64_t released = 0;
  for (pb::Command& step : commands_for(*queue, selector)) {
    pb::Intervene& request = *step.mutable_intervene();
    *request.mutable_selector() = selector;
    do {
      const pb::Reply reply = co_await ask_partition(backend_, *queue, step);
      released += reply.released();
      request.set_after(reply.peek_after());
    } while (request.after() != 0);
  }
  co_return released;
}

}  // namespace sluice
