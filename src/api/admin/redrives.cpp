// Redrives: the same as SQS's move tasks, but they also work on hidden dead-letter queues.

#include <absl/strings/ascii.h>

#include "api/admin/operations.h"
#include "api/common/audit.h"
#include "broker/move_tasks.h"
#include "catalog/relatives.h"
#include "model/limits.h"
#include "model/topics.h"

namespace sluice::admin {
namespace {

std::string_view explain(pb::MoveTask::Failure failure) {
  if (failure == pb::MoveTask::UNKNOWN_ORIGIN) return "Some messages are not dead letters, so they need a destination.";
  return failure == pb::MoveTask::QUEUE_DELETED ? "A queue was deleted." : "It ran out of time.";
}

json::object describe_redrive(const pb::MoveTask& task) {
  json::object entry{{"id", task.id()},
                     {"status", absl::AsciiStrToLower(pb::MoveTask::Status_Name(task.status()))},
                     {"startedAt", task.started_at()},
                     {"moved", task.moved()},
                     {"toMove", task.to_move()}};
  if (!task.destination().empty()) entry.emplace("destination", task.destination());
  if (task.has_selector()) entry.emplace("channels", to_string(task.selector()));
  if (task.per_second_max() != 0) entry.emplace("perSecond", task.per_second_max());
  if (task.status() == pb::MoveTask::FAILED) entry.emplace("failure", explain(task.failure()));
  return entry;
}

json::object describe_latest(const Call& call, const Queue& source, std::string_view id) {
  for (const pb::MoveTask& task : call.move_tasks.list(source.id())) {
    if (task.id() == id) return describe_redrive(task);
  }
  throw Error(errors::not_found, "The queue has no such redrive.");
}

pb::MoveTask read_redrive(const Call& call, const Queue& source) {
  pb::MoveTask task;
  task.set_id(std::string(random_uuid().text()));
  task.set_per_second_max(call.number("perSecond", 0, moves_per_second_max));
  if (call.selector().kind() != Selector::ANY) *task.mutable_selector() = call.selector();
  if (const QueuePtr destination = read_destination(call, source, task.selector()))
    task.set_destination(destination->name());
  const Catalog& catalog = call.broker.catalog();
  if (!source.is_subscription() && sources_of(catalog, source).empty() &&
      subscribers_of(catalog, source).dead_lettering.empty()) {
    throw Error(errors::conflict, "Only a dead-letter queue can be redriven, and no queue names this one as its own.");
  }
  return task;
}

}  // namespace

QueuePtr read_destination(const Call& call, const Queue& source, const Selector& selector) {
  const std::string_view name = call.text("destination");
  if (source.is_subscription() && (name.empty() || has_topic_mark(name)))
    throw Error(errors::conflict, "The messages of a backlog can be moved only to a queue, given as the destination.");
  if (name.empty()) return nullptr;
  if (has_topic_mark(name)) {
    QueuePtr found = find_topic_or_subscription(call, name, auth::sending, selector);
    if (found && found->is_subscription()) return found;
    throw aws::invalid_parameter("destination", name,
                                 found ? "Name a subscription, not its topic." : "There is no such subscription.");
  }
  QueuePtr destination = api::find_permitted_channels(call, name, auth::sending, selector).queue;
  if (!destination) throw aws::invalid_parameter("destination", name, "There is no such queue.");
  if (destination->id() == source.id())
    throw aws::invalid_parameter("destination", name, "A queue cannot be redriven to itself.");
  // As a FIFO topic may deliver to a standard queue.
  if (source.is_subscription() && !destination->settings().fifo()) return destination;
  if (destination->settings().fifo() != source.settings().fifo()) {
    throw aws::invalid_parameter("destination", name, "The source and the destination must be of the same type.");
  }
  return destination;
}

Task<json::object> list_redrives(const Call& call) {
  json::array redrives;
  for (const pb::MoveTask& task : call.move_tasks.list(resolve_queue(call)->id())) {
    redrives.emplace_back(describe_redrive(task));
  }
  json::object output{{"redrives", std::move(redrives)}};
  co_return output;
}

Task<json::object> start_redrive(const Call& call) {
  const QueuePtr source = resolve_holder(call);
  const pb::MoveTask task = read_redrive(call, *source);
  const MoveTasks::Start start = co_await call.move_tasks.start(source, task);
  if (start == MoveTasks::Start::already_active) throw Error(errors::conflict, "The queue is already being redriven.");
  if (start == MoveTasks::Start::too_many_active) {
    throw Error(errors::conflict, "At most {} redrives may run at once.", move_tasks_active_max);
  }
  co_await api::audit_move_task(call, *source, task.id());
  co_return describe_latest(call, *source, task.id());
}

Task<json::object> cancel_redrive(const Call& call) {
  const QueuePtr source = resolve_queue(call);
  const std::string& id = call.path_arguments.back();
  const std::optional<pb::MoveTask> before = co_await call.move_tasks.cancel(source->id(), id);
  if (before && before->status() == pb::MoveTask::RUNNING) {
    co_await api::audit(call, *source, before->selector(), {.action = pb::AuditEntry::CANCEL_REDRIVE});
  }
  co_return describe_latest(call, *source, id);
}

}  // namespace sluice::admin
