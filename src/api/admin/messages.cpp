// Reading messages without changing them.

#include <algorithm>

#include "api/admin/operations.h"
#include "base/text.h"
#include "catalog/relatives.h"
#include "model/characters.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t messages_peeked_max = 100;
constexpr std::uint32_t messages_per_step = 10;  // Bounds the bodies fetched at once.
constexpr std::size_t page_bytes = 4 << 20;      // A page ends after the step that exceeds this.

struct Cursor {
  std::uint32_t partition = 0;
  Sequence after = 0;
};

Cursor read_cursor(const Call& call, const Queue& queue) {
  const std::string_view text = call.text("after");
  if (text.empty()) return {};
  const std::size_t period = std::min(text.find('.'), text.size() - 1);
  const auto partition = parse_number<std::uint32_t>(text.substr(0, period));
  const auto after = parse_number<Sequence>(text.substr(period + 1));
  if (!partition || !after || text[period] != '.' || *partition >= queue.partitions()) {
    throw aws::invalid_parameter("after", text, "It must be the `next` of an earlier answer.");
  }
  return {*partition, *after};
}

void put_bytes(json::object& object, const std::string& name, std::string_view bytes, bool binary = false) {
  if (binary || !is_utf8(bytes)) {
    object.emplace(name + "Base64", to_base64(bytes));
  } else {
    object.emplace(name, bytes);
  }
}

std::string_view state_of(const Delivery& message) {
  if (message.hidden_until == Instant{}) return "ready";
  return message.receives == 0 || message.backing_off ? "delayed" : "inFlight";
}

json::object describe_message(const Catalog& catalog, const Delivery& message) {
  json::object entry{{"id", api::message_uuid(catalog, message.id).text()},
                     {"ociId", message.id},
                     {"channel", message.channel},
                     {"state", state_of(message)},
                     {"receives", message.receives},
                     {"bytes", size_of(message.body)},
                     {"sentAt", to_millis(message.sent_at)},
                     {"expiresAt", to_millis(message.expires_at)}};
  if (message.hidden_until != Instant{}) entry.emplace("hiddenUntil", to_millis(message.hidden_until));
  if (const QueuePtr origin = catalog.find(message.body.origin().queue_name())) {
    entry.emplace("deadLetterOf", public_name(catalog, *origin));
  }
  put_bytes(entry, "body", message.body.text());
  json::array attributes;
  for (const pb::Attribute& attribute : message.body.attributes()) {
    json::object described{{"name", attribute.name()}, {"type", attribute.type()}};
    put_bytes(described, "value", attribute.value(), attribute.type().starts_with("Binary"));
    attributes.emplace_back(std::move(described));
  }
  entry.emplace("attributes", std::move(attributes));
  return entry;
}

}  // namespace

Task<json::object> peek_messages(const Call& call) {
  const QueuePtr queue = resolve_queue(call);
  const std::uint32_t limit = call.number("limit", 20, messages_peeked_max);
  pb::Peek peek;
  peek.set_channel(call.selector().text());
  peek.set_state(static_cast<pb::Peek::State>(call.choice("state", {"any", "ready", "delayed", "inFlight"})));

  Cursor cursor = read_cursor(call, *queue);
  json::array messages;
  for (std::size_t bytes = 0;
       cursor.partition < queue->partitions() && messages.size() < limit && bytes < page_bytes;) {
    if (call.request.cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
    peek.set_after(cursor.after);
    peek.set_limit(std::min(messages_per_step, limit - static_cast<std::uint32_t>(messages.size())));
    const Peeked step = co_await call.broker.peek(queue, cursor.partition, peek, call.request.answer_room);
    for (const Delivery& message : step.messages) {
      bytes += size_of(message.body);
      messages.emplace_back(describe_message(call.broker.catalog(), message));
    }
    cursor.after = step.after;
    if (step.short_of_room) break;
    if (step.after == 0) ++cursor.partition;
  }
  json::object output{{"now", to_millis(Loop::current().now())}, {"messages", std::move(messages)}};
  if (cursor.partition < queue->partitions())
    output.emplace("next", fmt::format("{}.{}", cursor.partition, cursor.after));
  co_return output;
}

}  // namespace sluice::admin
