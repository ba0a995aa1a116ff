#include <algorithm>
#include <utility>
#include <vector>

#include "api/aws/message_attributes.h"
#include "api/common/handover.h"
#include "api/common/queues.h"
#include "api/sqs/actions.h"
#include "api/sqs/address.h"
#include "api/sqs/system_attributes.h"
#include "crypto/primitives.h"
#include "model/characters.h"
#include "model/limits.h"

namespace sluice::sqs {
namespace {

constexpr std::size_t delivery_entry_bytes = 256;  // Typical size of a message in the response, without its body.

Poll read_poll(const Address& address, const json::object& input) {
  // Another API may have given the queue a longer wait than SQS's clients allow for.
  const Seconds queue_wait(std::min(address.queue->settings().wait_seconds(), wait_seconds_max));
  Poll poll;
  poll.selector = address.selector;
  poll.limit = optional_number(input, "MaxNumberOfMessages", 1, batch_entries_max).value_or(1);
  poll.wait = optional_seconds(input, "WaitTimeSeconds", wait_seconds_max).value_or(queue_wait);
  poll.visibility = optional_seconds(input, "VisibilityTimeout", visibility_seconds_max);
  if (address.queue->settings().fifo()) poll.attempt_id = optional_token(input, "ReceiveRequestAttemptId").value_or("");
  if (!poll.attempt_id.empty()) poll.id_scope = address.permitted.id_scope(address.selector);
  return poll;
}

// Replaces characters that XML forbids, which another API may have stored, and updates the MD5 to match.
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

void describe_delivery(const Call& call, Delivery& delivery, const SystemAttributeFilter& system_filter,
                       const json::array& attribute_filter) {
  if (call.answers_in_xml) make_fit_for_xml(delivery.body);
  Result& result = *call.result;
  result.begin_entry("Messages");
  result.add_plain("MessageId", message_uuid(call.broker.catalog(), delivery.id).text());
  result.add_plain("ReceiptHandle", delivery.receipt);
  result.add_digest("MD5OfBody", delivery.body.text_md5());
  result.add_text("Body", delivery.body.text());

  json::object system_attributes = system_filter.read(call, delivery);
  if (!system_attributes.empty()) result.add_tree("Attributes", std::move(system_attributes));

  MessageAttributes& attributes = *delivery.body.mutable_attributes();
  if (!attributes.empty()) keep_selected(attributes, attribute_filter);
  if (!attributes.empty()) {
    result.add_digest("MD5OfMessageAttributes", md5_of(attributes));
    result.add_tree("MessageAttributes", to_json(call, attributes));
  }
  result.end_entry();
}

}  // namespace

Task<json::object> receive_message(const Call& call, const json::object& input) {
  Address address = resolve_queue_url(call, input);
  Poll poll = read_poll(address, input);
  poll.holder = call.caller.as_holder();
  poll.room = call.request.answer_room;
  std::vector<Delivery> deliveries =
      co_await call.broker.receive(address.queue, std::move(poll), call.request.cancellation);
  api::Handover handover(call.broker, call.request, std::move(address.queue), std::move(deliveries));

  const SystemAttributeFilter system_filter(input);
  const json::array& attribute_filter = list_member(input, "MessageAttributeNames");
  call.result->reserve(handover.text_bytes(delivery_entry_bytes));
  for (Delivery& delivery : handover.deliveries()) describe_delivery(call, delivery, system_filter, attribute_filter);
  co_return call.new_object();
}

}  // namespace sluice::sqs
