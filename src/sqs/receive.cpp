// ReceiveMessage.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/crypto.h"
#include "sqs/actions.h"
#include "sqs/address.h"
#include "sqs/characters.h"
#include "sqs/input.h"
#include "sqs/limits.h"
#include "sqs/message_attributes.h"
#include "sqs/system_attributes.h"
#include "sqs/uuid.h"

namespace sluice::sqs {
namespace {

Poll read_poll(const Address& address, const json::object& input) {
  // Another API may have given the queue a longer wait than SQS's clients allow for.
  const Seconds queue_wait(std::min(address.queue->settings().wait_seconds(), wait_seconds_max));
  Poll poll;
  poll.selector = address.selector;
  poll.limit = optional_number(input, "MaxNumberOfMessages", 1, batch_entries_max).value_or(1);
  poll.wait = optional_seconds(input, "WaitTimeSeconds", wait_seconds_max).value_or(queue_wait);
  poll.visibility = optional_seconds(input, "VisibilityTimeout", visibility_seconds_max);
  if (address.queue->settings().fifo()) poll.attempt_id = optional_token(input, "ReceiveRequestAttemptId").value_or("");
  return poll;
}

// Another API may have stored what XML cannot carry. The digests must be of what the client gets.
void make_fit_for_xml(pb::Body& body) {
  if (find_forbidden_character(body.text())) {
    body.set_text(replace_forbidden_characters(body.text()));
    body.set_text_md5(md5(body.text()));
  }
  for (pb::Attribute& attribute : *body.mutable_attributes()) {
    attribute.set_name(replace_forbidden_characters(attribute.name()));
    if (!attribute.type().starts_with("Binary")) attribute.set_value(replace_forbidden_characters(attribute.value()));
  }
}

json::object describe_delivery(const Call& call, Delivery& delivery, const SystemAttributeFilter& system_filter,
                               const json::array& attribute_filter) {
  if (call.answers_in_xml) make_fit_for_xml(delivery.body);
  json::object message = call.new_object(7);
  message.emplace("MessageId", message_uuid(call.broker.catalog(), delivery.id).text());
  message.emplace("ReceiptHandle", delivery.receipt);
  put_digest(message, "MD5OfBody", delivery.body.text_md5());
  message.emplace("Body", delivery.body.text());

  json::object system_attributes = system_filter.read(call, delivery);
  if (!system_attributes.empty()) message.emplace("Attributes", std::move(system_attributes));

  MessageAttributes& attributes = *delivery.body.mutable_attributes();
  keep_selected(attributes, attribute_filter);
  put_digest(message, "MD5OfMessageAttributes", md5_of(attributes));
  if (!attributes.empty()) message.emplace("MessageAttributes", to_json(call, attributes));
  return message;
}

}  // namespace

Task<json::object> receive_message(const Call& call, const json::object& input) {
  Address address = resolve_queue_url(call, input);
  Poll poll = read_poll(address, input);
  std::vector<Delivery> deliveries =
      co_await call.broker.receive(std::move(address.queue), std::move(poll), call.request.cancellation);

  json::object output = call.new_object();
  if (deliveries.empty()) co_return output;

  const SystemAttributeFilter system_filter(input);
  const json::array& attribute_filter = list_member(input, "MessageAttributeNames");
  json::array messages(call.memory);
  messages.reserve(deliveries.size());
  for (Delivery& delivery : deliveries) {
    messages.emplace_back(describe_delivery(call, delivery, system_filter, attribute_filter));
  }
  output.emplace("Messages", std::move(messages));
  co_return output;
}

}  // namespace sluice::sqs
