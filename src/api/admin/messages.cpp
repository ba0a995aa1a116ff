// Reading and finding messages, without changing them.

#include <array>
#include <map>

#include "api/admin/explainer.h"
#include "api/admin/operations.h"
#include "api/admin/search.h"
#include "base/text.h"
#include "catalog/relatives.h"
#include "model/characters.h"
#include "model/notification.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t messages_peeked_max = 100;
constexpr std::size_t page_bytes = 4 << 20;  // A page ends after the step that exceeds this.
constexpr std::size_t queues_searched_max = 1000;

// A search answers after either, with what it has found so far, so that its client can show progress.
constexpr Millis page_time{500};
constexpr std::uint64_t page_searched = 50'000;

void put_bytes(json::object& object, const std::string& name, std::string_view bytes, bool binary = false) {
  if (binary || !is_utf8(bytes)) {
    object.emplace(name + "Base64", to_base64(bytes));
  } else {
    object.emplace(name, bytes);
  }
}

// Never the token of a confirmation, which would let a reader confirm for the endpoint.
void put_notification(json::object& entry, const Queue& queue, const pb::Body& body) {
  const pb::Notification& notification = body.notification();
  if (!notification.subject().empty()) entry.emplace("subject", notification.subject());
  if (notification.type() != pb::Notification::NOTIFICATION) entry.emplace("confirmation", true);
  if (queue.is_subscription()) return;
  entry.emplace("publishedId", notification.id());
  if (notification.failure() != pb::Failure::NONE && !body.has_origin())
    entry.emplace("deadLetterCause", describe_cause(notification.failure()));
}

void put_origin(json::object& entry, const Catalog& catalog, const pb::Body& body) {
  const pb::Origin& origin = body.origin();
  if (const QueuePtr source = catalog.find(origin_name(body))) {
    entry.emplace("deadLetterOf", public_name(catalog, *source));
  } else if (body.has_origin() || body.has_notification()) {
    entry.emplace("deadLetterOfDeleted", true);
  }
  if (origin.dead_lettered_at() == 0) return;
  entry.emplace("deadLetteredAt", origin.dead_lettered_at());
  entry.emplace("deadLetteredAfterReceives", origin.receives());
}

std::string_view state_of(const Delivery& message) {
  if (message.hidden_until == Instant{}) return "ready";
  return message.receives == 0 || message.backing_off ? "delayed" : "inFlight";
}

json::object describe_message(const Catalog& catalog, const Found& found) {
  const Delivery& message = found.message;
  json::object entry{{"id", shown_id(catalog, *found.queue, message)},
                     {"ociId", message.id},
                     {"queue", public_name(catalog, *found.queue)},
                     {"position", position_of(found.place)},
                     {"channel", message.channel},
                     {"state", state_of(message)},
                     {"receives", message.receives},
                     {"bytes", size_of(message.body)},
                     {"sentAt", to_millis(message.sent_at)},
                     {"expiresAt", to_millis(message.expires_at)}};
  if (message.hidden_until != Instant{}) entry.emplace("hiddenUntil", to_millis(message.hidden_until));
  if (!found.queue->is_subscription()) put_origin(entry, catalog, message.body);
  if (message.body.has_notification()) put_notification(entry, *found.queue, message.body);
  put_bytes(entry, "body", message.body.text());
  json::array attributes;
  for (const pb::Attribute& attribute : message.body.attributes()) {
    json::object described{{"name", attribute.name()}, {"type", attribute.type()}};
    put_bytes(described, "value", attribute.value(), attribute.type().starts_with("Binary"));
    attributes.emplace_back(std::move(described));
  }
  entry.emplace("attributes", std::move(attributes));
  if (!message.body.trace_header().empty()) entry.emplace("traceHeader", message.body.trace_header());
  if (!message.body.deduplication_id().empty()) entry.emplace("deduplicationId", message.body.deduplication_id());
  return entry;
}

// The queues beyond this one that its messages can reach, by whether the caller may read the selected channels there.
struct Downstream {
  std::vector<QueuePtr> readable;
  json::array readable_names;
  json::array forbidden_names;
};

Downstream look_downstream(const Call& call, const QueuePtr& queue) {
  const Catalog& catalog = call.broker.catalog();
  Downstream downstream;
  for (QueuePtr& each : downstream_of(catalog, queue, queues_searched_max)) {
    if (each->id() == queue->id()) continue;
    const bool readable = call.caller.may(call.access, *each, call.selector());
    (readable ? downstream.readable_names : downstream.forbidden_names).emplace_back(public_name(catalog, *each));
    if (readable) downstream.readable.push_back(std::move(each));
  }
  return downstream;
}

Task<std::uint64_t> count_to_search(const Call& call, std::vector<QueuePtr> queues, pb::Peek::State state) {
  std::uint64_t total = 0;
  for (QueuePtr& queue : queues) {
    const pb::Counts counts = co_await call.broker.count(std::move(queue), call.selector());
    const std::array by_state{counts.ready() + counts.delayed() + counts.in_flight(), counts.ready(), counts.delayed(),
                              counts.in_flight()};
    total += by_state.at(state);
  }
  co_return total;
}

Task<json::array> fill_page(const Call& call, Search& search, bool explained) {
  const std::uint32_t limit = call.number("limit", 20, messages_peeked_max);
  const Instant deadline = Loop::current().now() + page_time;
  const auto searched_enough = [&] {
    return search.searched() >= page_searched || (search.searched() != 0 && Loop::current().now() >= deadline);
  };
  json::array messages;
  std::map<QueueId, Explainer> explainers;
  std::size_t bytes = 0;
  while (!search.ended() && !search.short_of_room() && messages.size() < limit && bytes < page_bytes &&
         !searched_enough()) {
    const std::vector<Found> step = co_await search.step(limit - static_cast<std::uint32_t>(messages.size()));
    for (const Found& found : step) {
      bytes += size_of(found.message.body);
      json::object entry = describe_message(call.broker.catalog(), found);
      json::array waits;
      for (const pb::Wait& wait : found.message.waits) {
        Explainer& explainer = explainers.try_emplace(found.queue->id(), call, found.queue).first->second;
        json::object described = co_await explainer.describe(wait, found.place.partition, found.message.channel);
        waits.emplace_back(std::move(described));
      }
      if (explained) entry.emplace("waits", std::move(waits));
      messages.emplace_back(std::move(entry));
    }
  }
  co_return messages;
}

}  // namespace

Task<json::object> peek_messages(const Call& call) {
  std::vector<QueuePtr> queues(1, resolve_holder(call));
  const Criteria criteria(call);
  const bool everywhere = call.choice("everywhere", {"false", "true"}) == 1;
  pb::Peek like;
  select_channels(like, call.selector());
  like.set_state(static_cast<pb::Peek::State>(call.choice("state", {"any", "ready", "delayed", "inFlight"})));
  like.set_explain(call.choice("explain", {"false", "true"}) == 1 || criteria.by_id());

  json::object output;
  if (everywhere || !criteria.empty()) {
    Downstream downstream = look_downstream(call, queues.front());
    if (everywhere) queues.insert(queues.end(), downstream.readable.begin(), downstream.readable.end());
    if (!everywhere) output.emplace("elsewhere", std::move(downstream.readable_names));
    output.emplace("forbidden", std::move(downstream.forbidden_names));
  }
  Search search(call, queues, criteria, like);
  if (!criteria.empty() && call.text("after").empty()) {
    const std::uint64_t total = co_await count_to_search(call, queues, like.state());
    output.emplace("toSearch", total);
  }
  json::array messages = co_await fill_page(call, search, like.explain());
  output.emplace("now", to_millis(Loop::current().now()));
  output.emplace("messages", std::move(messages));
  if (!criteria.empty()) output.emplace("searched", search.searched());
  if (search.unreadable() != 0) output.emplace("unreadable", search.unreadable());
  if (!search.ended()) output.emplace("next", search.next());
  co_return output;
}

}  // namespace sluice::admin
