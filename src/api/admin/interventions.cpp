// Removing, releasing or redriving one message, and releasing whole channels.

#include <algorithm>

#include "api/admin/operations.h"
#include "api/admin/search.h"
#include "api/common/audit.h"
#include "catalog/relatives.h"
#include "model/notification.h"

namespace sluice::admin {
namespace {

Error no_such_message(const Call& call) {
  const std::string_view where = call.selector().kind() == Selector::ANY ? "The queue holds" : "These channels hold";
  return {errors::no_such_message, "{} no message with the id {}.", where, excerpt(call.path_arguments.back())};
}

// Only the selected channels are searched, so a key with a grant on some cannot reach the others.
Task<Found> find_named(const Call& call) {
  std::vector<QueuePtr> queues(1, resolve_holder(call));
  pb::Peek like;
  select_channels(like, call.selector());
  const Criteria criteria(call.path_arguments.back());
  Search search(call, std::move(queues), criteria, std::move(like));
  while (!search.ended()) {
    std::vector<Found> found = co_await search.step(1);
    if (!found.empty()) co_return std::move(found.front());
  }
  throw no_such_message(call);
}

json::object describe_acted_on(const Call& call, const Found& found) {
  return {{"id", shown_id(call.broker.catalog(), *found.queue, found.message)},
          {"ociId", found.message.id},
          {"channel", found.message.channel}};
}

Task<> record(const Call& call, const Found& found, api::Deed deed) {
  const std::string id = shown_id(call.broker.catalog(), *found.queue, found.message);
  deed.messages = 1;
  deed.message_id = id;
  return api::audit(call, *found.queue, exact_selector(found.message.channel), deed);
}

QueuePtr choose_destination(const Call& call, const Found& found) {
  const pb::Body& body = found.message.body;
  if (body.notification().type() != pb::Notification::NOTIFICATION)
    throw Error(errors::conflict, "A confirmation is for its endpoint alone, and cannot be moved.");
  if (QueuePtr named = read_destination(call, *found.queue, exact_selector(found.message.channel))) {
    if (named->is_subscription() && named->name() != origin_name(body))
      throw Error(errors::conflict, "A subscription takes back only its own dead letters.");
    return named;
  }
  if (!body.has_origin() && !body.has_notification())
    throw Error(errors::conflict, "The message is not a dead letter, so it needs a destination.");
  if (QueuePtr origin = call.broker.catalog().find(origin_name(body))) return origin;
  throw Error(errors::conflict, "The {} that the message came from was deleted, so it needs a destination.",
              body.has_origin() ? "queue" : "subscription");
}

}  // namespace

Task<json::object> remove_message(const Call& call) {
  const Found found = co_await find_named(call);
  const bool removed = co_await call.broker.remove_message(found.queue, found.place);
  if (!removed) throw no_such_message(call);
  co_await record(call, found, {.action = pb::AuditEntry::REMOVE});
  co_return describe_acted_on(call, found);
}

Task<json::object> release_message(const Call& call) {
  const Found found = co_await find_named(call);
  const std::optional<bool> released = co_await call.broker.release_message(found.queue, found.place);
  if (!released) throw no_such_message(call);
  if (*released) co_await record(call, found, {.action = pb::AuditEntry::RELEASE});
  json::object output = describe_acted_on(call, found);
  output.emplace("released", *released ? 1 : 0);
  const auto is_spent = [](const pb::Wait& wait) { return wait.reason() == pb::Wait::SPENT; };
  const std::optional<Delivery> now = co_await look_at(call.broker, found.queue, found.place);
  if (now && std::ranges::any_of(now->waits, is_spent)) output.emplace("spent", true);
  co_return output;
}

Task<json::object> release_channels(const Call& call) {
  const QueuePtr queue = resolve_holder(call);
  const Selector selector = call.selector();
  // A forgotten selector must not hand every message in flight to a second consumer.
  if (selector.kind() == Selector::ANY && !queue->is_subscription()) throw aws::missing_parameter("channel or prefix");
  const std::uint64_t released = co_await call.broker.release_channels(queue, selector);
  const api::Deed deed{.action = pb::AuditEntry::RELEASE, .messages = released};
  if (released != 0) co_await api::audit(call, *queue, selector, deed);
  json::object output;
  output.emplace("released", released);
  co_return output;
}

Task<json::object> redrive_message(const Call& call) {
  const Found found = co_await find_named(call);
  const QueuePtr destination = choose_destination(call, found);
  const Redriven redriven = co_await call.broker.redrive_message(found.queue, found.place, destination->name());
  if (redriven.outcome == pb::NO_SUCH_QUEUE) throw Error(errors::conflict, "The destination was deleted.");
  if (redriven.outcome != pb::OK) {
    const std::optional<Delivery> still_here = co_await look_at(call.broker, found.queue, found.place);
    if (!still_here) throw no_such_message(call);
    throw Error(errors::conflict, "The message is in flight or delayed. Release it first.");
  }
  const std::string name = public_name(call.broker.catalog(), *destination);
  std::string new_id(redriven.new_id == 0 ? "" : message_uuid(call.broker.catalog(), redriven.new_id).text());
  if (destination->is_subscription()) new_id = found.message.body.notification().id();
  co_await record(call, found, {.action = pb::AuditEntry::REDRIVE, .new_message_id = new_id, .destination = name});
  json::object output = describe_acted_on(call, found);
  output.emplace("destination", name);
  if (redriven.new_id != 0) {
    output.emplace("newId", new_id);
    output.emplace("newOciId", redriven.new_id);
  }
  co_return output;
}

}  // namespace sluice::admin
