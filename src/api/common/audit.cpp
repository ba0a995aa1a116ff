#include "api/common/audit.h"

#include <algorithm>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>

#include "catalog/relatives.h"
#include "model/characters.h"
#include "model/topics.h"

namespace sluice::api {
namespace {

pb::Actor actor_of(const Call& call) {
  pb::Actor actor;
  actor.set_api(absl::AsciiStrToLower(std::string(call.api_name)));
  actor.set_key_id(std::string(call.caller.key_id()));
  actor.set_address(call.request.peer.address);
  return actor;
}

pb::AuditEntry describe_deed(const Call& call, const Queue& queue, const Selector& channels, const Deed& deed) {
  pb::AuditEntry entry;
  *entry.mutable_actor() = actor_of(call);
  entry.set_action(deed.action);
  entry.set_queue(public_name(call.broker.catalog(), queue));
  const bool no_channel = channels.kind() != Selector::PREFIX && channels.text().empty();
  if (!no_channel) *entry.mutable_selector() = channels;
  entry.set_messages(deed.messages);
  entry.set_more_messages(deed.more_messages);
  entry.set_message_id(excerpt(deed.message_id));
  entry.set_new_message_id(excerpt(deed.new_message_id));
  entry.set_destination(std::string(deed.destination));
  return entry;
}

}  // namespace

Task<> change_catalog(const Call& call, CatalogEditor edit) {
  return call.broker.change_catalog([actor = actor_of(call), edit = std::move(edit)](CatalogEdit& steps) {
    steps.set_actor(actor);
    edit(steps);
  });
}

Task<> audit(const Call& call, const Queue& queue, const Selector& channels, const Deed& deed) {
  return call.broker.record_deed(describe_deed(call, queue, channels, deed));
}

Task<> audit_move_task(const Call& call, const Queue& source, std::string_view task_id) {
  const std::vector<pb::MoveTask> tasks = call.move_tasks.list(source.id());
  const auto task = std::ranges::find(tasks, task_id, &pb::MoveTask::id);
  if (task == tasks.end() || task->to_move() == 0) co_return;
  // A subscription takes back only its own dead letters, and how many those are is not yet known.
  const std::uint64_t messages = has_topic_mark(task->destination()) ? 0 : task->to_move();
  const Deed deed{.action = pb::AuditEntry::REDRIVE, .messages = messages, .destination = task->destination()};
  co_await audit(call, source, task->selector(), deed);
}

Task<> purge(const Call& call, QueuePtr queue, Selector channels) {
  std::vector<Selector> selectors(1, channels);
  std::vector<pb::AuditEntry> entries = co_await purge_and_describe(call, std::move(queue), std::move(selectors));
  for (pb::AuditEntry& entry : entries) co_await call.broker.record_deed(std::move(entry));
}

Task<std::vector<pb::AuditEntry>> purge_and_describe(const Call& call, QueuePtr queue, std::vector<Selector> channels) {
  const std::vector<Purged> purged = co_await call.broker.purge(queue, channels);
  std::vector<pb::AuditEntry> entries;
  for (std::size_t at = 0; at < channels.size(); ++at) {
    const Deed deed{.action = pb::AuditEntry::PURGE, .messages = purged[at].messages, .more_messages = purged[at].more};
    if (deed.messages != 0) entries.push_back(describe_deed(call, *queue, channels[at], deed));
  }
  co_return entries;
}

}  // namespace sluice::api
