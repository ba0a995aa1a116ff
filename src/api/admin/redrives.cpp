// Redrives: the same as SQS's move tasks, but they also work on hidden dead-letter queues.

#include <absl/strings/ascii.h>

#include "api/admin/operations.h"
#include "api/common/audit.h"
#include "broker/move_tasks.h"
#include "catalog/relatives.h"
#include "model/limits.h"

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
  if (sources_of(call.broker.catalog(), source).empty()) {
    throw Error(errors::conflict, "Only a dead-letter queue can be redriven, and no queue names this one as its own.");
  }
  return task;
}

}  // namespace

QueuePtr read_destination(const Call& call, const Queue& source, const Selector& selector) {
  const std::string_view name = call.text("destination");
  if (name.empty()) return nullptr;
  QueuePtr destination = api::find_permitted_channels(call, name, auth::sending, selector).queue;
  if (!destination) throw aws::invalid_parameter("destination", name, "There is no such queue.");
  if (destination->id() == source.id())
    throw aws::invalid_parameter("destination", name, "A queue cannot be redriven to itself.");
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
  const QueuePtr source = resolve_queue(call);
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
