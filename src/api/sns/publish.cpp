#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/serialize.hpp>

#include "api/aws/batch.h"
#include "api/aws/message_attributes.h"
#include "api/sns/actions.h"
#include "api/sns/address.h"
#include "model/notification.h"
#include "model/queue_attributes.h"

namespace sluice::sns {
namespace {

constexpr std::size_t subject_units_max = 100;  // Of UTF-16.

bool starts_surrogate_pair(char byte) { return static_cast<unsigned char>(byte) >= 0xF0; }

PermittedTopic resolve_target(const Call& call, const json::object& input) {
  if (optional_text(input, "PhoneNumber")) throw invalid("PhoneNumber", "Sluice does not support SMS.");
  const bool by_target = !optional_text(input, "TargetArn").value_or("").empty();
  if (by_target && !optional_text(input, "TopicArn").value_or("").empty())
    throw invalid("TopicArn", "Give either TopicArn or TargetArn, not both.");
  PermittedTopic target =
      find_topic(call, read_topic_name(call, input, by_target ? "TargetArn" : "TopicArn"), call.access);
  if (!target.topic) throw no_topic();
  return target;
}

// SQS's rules, and a few more. An envelope shows a Number as it was sent.
MessageAttributes read_attributes(const json::object& given) {
  for (const auto& entry : given) {
    const json::object& fields = entry.value().get_object();
    if (!optional_text(fields, "DataType"))
      throw Error(faults::validation, "The message attribute '{}' must have a DataType.", excerpt(entry.key()));
    if (std::ranges::any_of(optional_text(fields, "StringValue").value_or(""), starts_surrogate_pair))
      throw invalid("MessageAttributes", fmt::format("'{}' has a character past U+FFFF.", excerpt(entry.key())));
  }
  try {
    MessageAttributes attributes = parse_message_attributes(given, given.size());
    for (const pb::Attribute& attribute : attributes) check_number(attribute);
    return attributes;
  } catch (const Error& error) {
    throw Error(faults::invalid_attribute, "{}", error.what());
  }
}

void read_subject(const json::object& fields, pb::Notification& notification) {
  const auto subject = optional_text(fields, "Subject");
  if (!subject) return;
  const std::size_t units = count_characters(*subject) + std::ranges::count_if(*subject, starts_surrogate_pair);
  const auto is_allowed = [](std::uint32_t character) { return character > 0x9F || character == '\t'; };
  const bool blank = subject->find_first_not_of(" \t") == std::string_view::npos;
  if (blank || units > subject_units_max || find_refused(*subject, is_allowed))
    throw invalid("Subject", "It must be 1 to 100 characters, not all blank, with no control other than a tab.");
  notification.mutable_subject()->assign(*subject);
}

// Empty if it counts as absent. As in AWS, null is a text only for the default.
std::string text_of_member(const json::object& structure, std::string_view name) {
  const json::value* value = structure.if_contains(name);
  if (!value || value->is_structured() || (value->is_null() && name != "default")) return {};
  if (value->is_string()) return std::string(text_of(*value));
  return value->is_double() ? fmt::to_string(value->get_double()) : json::serialize(*value);
}

void read_structure(std::string_view text, pb::Body& body) {
  const std::optional<json::object> structure = parse_document(text);
  if (!structure) throw invalid("Message Structure", "JSON message body failed to parse");
  body.set_text(text_of_member(*structure, "default"));
  if (body.text().empty()) throw invalid("Message Structure", "No default entry in JSON message body");
  for (const Protocol protocol : {pb::Subscription::SQS, pb::Subscription::HTTP, pb::Subscription::HTTPS}) {
    std::string own = text_of_member(*structure, name_of(protocol));
    if (own.empty()) continue;
    pb::Notification::Variant& variant = *body.mutable_notification()->add_variants();
    variant.set_protocol(protocol);
    variant.set_text(std::move(own));
  }
}

void read_text(const Queue& topic, const json::object& fields, pb::Body& body) {
  const std::string_view text = optional_text(fields, "Message").value_or("");
  if (text.empty()) throw invalid("Message", "Empty message");
  if (const std::uint32_t limit = topic.settings().message_bytes_max();
      text.size() + size_as_sent(map_member(fields, "MessageAttributes")) > limit) {
    throw invalid("Message", fmt::format("Message too long. With its attributes it may have at most {} bytes.", limit));
  }
  if (optional_text(fields, "MessageStructure") == "json") return read_structure(text, body);
  body.mutable_text()->assign(text);
}

void read_ids(const pb::Settings& settings, const json::object& fields, Outgoing& message) {
  message.channel = optional_token(fields, "MessageGroupId").value_or("");
  if (settings.fifo() && message.channel.empty())
    throw invalid("MessageGroupId", "The MessageGroupId parameter is required for FIFO topics");
  if (const auto id = optional_token(fields, "MessageDeduplicationId")) {
    if (!settings.fifo()) throw invalid("MessageDeduplicationId", "It is not valid for this topic type.");
    message.body.mutable_deduplication_id()->assign(*id);
  } else if (settings.fifo() && !settings.deduplicate_by_content()) {
    throw invalid("MessageDeduplicationId",
                  "The topic should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided "
                  "explicitly");
  }
}

// All but the attributes.
Outgoing read_message(const Call& call, const PermittedTopic& target, const json::object& fields) {
  const Queue& topic = *target.topic;
  Outgoing message;
  read_text(topic, fields, message.body);
  read_ids(topic.settings(), fields, message);
  call.caller.require_channel(call.access, target.channels, message.channel);
  if (topic.settings().fifo() && target.channels.confined())
    message.id_scope = target.channels.id_scope(exact_selector(message.channel));
  pb::Notification& notification = *message.body.mutable_notification();
  read_subject(fields, notification);
  notification.set_topic_arn(topic_arn(call.options, topic.name()));
  notification.set_base_url(call.endpoint());
  store_request_trace(call, message.body);
  return message;
}

// A bad attribute fails the whole batch, and so does any fault on a FIFO topic, where a gap would break the order.
std::vector<Outgoing> read_batch(const Call& call, const PermittedTopic& target, Batch& batch) {
  const bool fifo = target.topic->settings().fifo();
  std::vector<MessageAttributes> attributes;
  std::vector<Outgoing> read_ahead;
  attributes.reserve(batch.entries().size());
  for (const json::value& entry : batch.entries()) {
    attributes.push_back(read_attributes(map_member(entry.get_object(), "MessageAttributes")));
    if (fifo) read_ahead.push_back(read_message(call, target, entry.get_object()));
  }
  std::size_t next = 0;
  return batch.read([&](const json::object& entry) {
    const std::size_t index = next++;
    Outgoing message = fifo ? std::move(read_ahead[index]) : read_message(call, target, entry);
    *message.body.mutable_attributes() = std::move(attributes[index]);
    return message;
  });
}

void describe_published(const Call& call, const Queue& topic, const Published& published) {
  call.result->add_plain("MessageId", published.id);
  if (topic.settings().fifo()) call.result->add_plain("SequenceNumber", sequence_number(published.sequence_number));
}

}  // namespace

Task<json::object> publish(const Call& call, const json::object& input) {
  const PermittedTopic target = resolve_target(call, input);
  std::vector<Outgoing> messages;
  messages.push_back(read_message(call, target, input));
  *messages.front().body.mutable_attributes() = read_attributes(map_member(input, "MessageAttributes"));
  const std::vector<Published> published = co_await call.broker.publish(target.topic, std::move(messages));
  throw_unless_ok(published.front().outcome);
  describe_published(call, *target.topic, published.front());
  co_return call.new_object();
}

Task<json::object> publish_batch(const Call& call, const json::object& input) {
  const PermittedTopic target = resolve_target(call, input);
  Batch batch(call, input);
  batch.check_size("Message", target.topic->settings().message_bytes_max());
  std::vector<Outgoing> messages = read_batch(call, target, batch);
  std::vector<Published> published;
  if (!messages.empty()) published = co_await call.broker.publish(target.topic, std::move(messages));
  co_return batch.report([&](std::size_t index) { throw_unless_ok(published[index].outcome); },
                         [&](std::size_t index) { describe_published(call, *target.topic, published[index]); });
}

}  // namespace sluice::sns
