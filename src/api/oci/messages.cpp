#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/common/handover.h"
#include "api/oci/operations.h"
#include "async/loop.h"
#include "base/text.h"
#include "http/json_writer.h"

namespace sluice::oci {
namespace {

void read_metadata(const Fields& metadata, Outgoing& message) {
  message.channel = metadata.text("channelId").value_or("");
  if (!is_channel_id(message.channel)) throw metadata.invalid("channelId", channel_id_requirement);
  const std::optional<Fields> properties = metadata.object("customProperties");
  if (!properties) return;
  for (const auto& [name, value] : properties->text_members()) {
    pb::Attribute& attribute = *message.body.add_attributes();
    attribute.mutable_name()->assign(name);
    attribute.set_type("String");
    attribute.mutable_value()->assign(value);
  }
}

std::vector<Outgoing> read_messages(const Fields& body, const pb::Settings& settings) {
  std::vector<Outgoing> messages;
  std::size_t total_bytes = 0;
  for (const Fields& entry : body.batch("messages")) {
    const std::string_view content = entry.required_text("content");
    if (content.size() > settings.message_bytes_max()) {
      throw entry.invalid("content", fmt::format("has {} bytes, and this queue takes at most {}", content.size(),
                                                 settings.message_bytes_max()));
    }
    Outgoing& message = messages.emplace_back();
    message.body.mutable_text()->assign(content);
    if (const auto metadata = entry.object("metadata")) read_metadata(*metadata, message);
    total_bytes += size_of(message.body) + message.channel.size();
  }
  if (const std::size_t limit = std::max(put_bytes_max, settings.message_bytes_max()); total_bytes > limit) {
    throw body.invalid("messages", fmt::format("hold {} bytes of content and metadata, and one call takes at most {}",
                                               total_bytes, limit));
  }
  return messages;
}

void check_put(const std::vector<Sent>& results, const Fields& body) {
  const auto refused = std::ranges::find_if(results, &Sent::at_fault);
  if (refused == results.end()) return;
  if (refused->outcome != pb::CHANNEL_FULL) throw Error::from(refused->outcome);
  Outgoing message;
  if (const auto metadata = body.batch("messages").at(refused - results.begin()).object("metadata")) {
    read_metadata(*metadata, message);
  }
  throw channel_full(message.channel);
}

json::object describe_sent(const std::vector<Sent>& results) {
  json::array messages;
  for (const Sent& sent : results) {
    messages.push_back(json::object{{"id", sent.id}, {"expireAfter", to_rfc3339(sent.expires_at)}});
  }
  return {{"messages", std::move(messages)}};
}

// A property is only ever text, so a Number attribute appears as its digits and a Binary one in base64.
json::object describe_metadata(const Delivery& delivery) {
  json::object metadata;
  if (!delivery.channel.empty()) metadata["channelId"] = delivery.channel;
  if (delivery.body.attributes().empty()) return metadata;
  json::object& properties = metadata["customProperties"].emplace_object();
  for (const pb::Attribute& attribute : delivery.body.attributes()) {
    const bool binary = attribute.type().starts_with("Binary");
    properties[attribute.name()] = binary ? to_base64(attribute.value()) : attribute.value();
  }
  return metadata;
}

// Written message by message, so that no tree holds another copy of all the bodies.
http::Response describe_deliveries(api::Handover& handover) {
  constexpr std::size_t entry_bytes = 384;
  const Instant now = Loop::current().now();
  http::JsonWriter writer;
  writer.reserve(handover.text_bytes(entry_bytes));
  writer.open('{');
  writer.key("messages");
  writer.open('[');
  for (const Delivery& delivery : handover.deliveries()) {
    json::object message{
        {"id", delivery.id},
        {"content", delivery.body.text()},
        {"receipt", delivery.receipt},
        {"deliveryCount", delivery.receives},
        {"visibleAfter", to_rfc3339(delivery.hidden_until == Instant() ? now : delivery.hidden_until)},
        {"expireAfter", to_rfc3339(delivery.expires_at)},
        {"createdAt", to_rfc3339(delivery.sent_at)},
    };
    if (json::object metadata = describe_metadata(delivery); !metadata.empty())
      message["metadata"] = std::move(metadata);
    writer.value(message);
  }
  writer.close(']');
  writer.close('}');
  return {.content_type = "application/json", .body = writer.finish()};
}

Poll read_poll(const Call& call, Selector selector, const pb::Settings& settings) {
  Poll poll{
      .selector = std::move(selector),
      .limit = std::min(call.query_number("limit", get_limit_range).value_or(1), batch_entries_max),
      .bytes_max = get_bytes_max,
      .one_channel = true,
      .wait = Seconds{call.query_number("timeoutInSeconds", timeout_range).value_or(settings.wait_seconds())},
  };
  if (const auto seconds = call.query_number("visibilityInSeconds", call_visibility_range)) {
    poll.visibility = Seconds{*seconds};
  }
  return poll;
}

}  // namespace

Task<http::Response> put_messages(Call& call) {
  const Address address = find_address(call.broker().catalog(), call.ids(), call.path_argument(0));
  const ChannelSet permitted = call.require(*address.queue);
  const QueuePtr queue = target_at(address, "queueId");
  const Fields body = call.body();
  std::vector<Outgoing> messages = read_messages(body, queue->settings());
  for (const Outgoing& message : messages) call.caller().require_channel(auth::sending, permitted, message.channel);
  if (const auth::Key* key = call.caller().key()) {
    for (Outgoing& message : messages) message.body.set_sender(key->id);
  }
  const SendOptions options{.all_or_nothing = true};
  const std::vector<Sent> results = co_await call.broker().send(queue, std::move(messages), options);
  check_put(results, body);
  co_return json_response(describe_sent(results));
}

Task<http::Response> get_messages(Call& call) {
  Selector selector = channel_filter(call);
  const QueuePtr queue = call.source(selector).queue;
  Poll poll = read_poll(call, std::move(selector), queue->settings());
  poll.holder = call.caller().as_holder();
  poll.room = call.request().answer_room;
  std::vector<Delivery> deliveries = co_await call.broker().receive(queue, std::move(poll), call.cancellation());
  api::Handover handover(call.broker(), call.request(), queue, std::move(deliveries));
  co_return describe_deliveries(handover);
}

}  // namespace sluice::oci
