#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "api/aws/batch.h"
#include "api/aws/message_attributes.h"
#include "api/common/queues.h"
#include "api/sqs/actions.h"
#include "api/sqs/address.h"
#include "api/sqs/system_attributes.h"
#include "model/characters.h"
#include "model/limits.h"

namespace sluice::sqs {
namespace {

constexpr std::size_t sent_entry_bytes = 160;  // Typical size of one message's result in the response.

constexpr std::string_view not_for_queue_type = "The request include parameter that is not valid for this queue type.";

// Raw MD5s of the attributes as they were sent, before Number values are normalized for storage.
struct SentDigests {
  std::string attributes;
  std::string system_attributes;
};

std::string_view body_of(const json::object& fields) { return optional_text(fields, "MessageBody").value_or(""); }

void check_contents(const Queue& queue, std::string_view text, const json::object& attributes) {
  if (const std::uint32_t limit = queue.settings().message_bytes_max();
      text.size() + size_as_sent(attributes) > limit) {
    throw Error(errors::invalid_parameter_value,
                "One or more parameters are invalid. Reason: Message must be shorter than {} bytes.", limit);
  }
  if (const auto character = find_forbidden_character(text)) {
    throw Error(errors::invalid_message_contents, "The MessageBody has the forbidden character U+{:04X}.", *character);
  }
}

std::string_view choose_channel(const Selector& selector, const json::object& fields) {
  const auto group = optional_token(fields, "MessageGroupId");
  if (group && matches(selector, *group)) return *group;
  return selector.text();
}

// A FIFO message needs a group id and a deduplication id. In a batch, a missing one fails the whole request.
void check_fifo_ids_present(const Address& address, const json::object& fields, const ErrorKind& without_group) {
  if (!address.queue->settings().fifo()) return;
  if (address.selector.text().empty() && !optional_text(fields, "MessageGroupId")) {
    throw Error(without_group, "The request must contain the parameter MessageGroupId.");
  }
  if (!address.queue->settings().deduplicate_by_content() && !optional_text(fields, "MessageDeduplicationId")) {
    throw Error(errors::invalid_parameter_value,
                "The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided "
                "explicitly.");
  }
}

std::optional<Seconds> read_delay(const pb::Settings& settings, const json::object& fields) {
  const auto delay = optional_seconds(fields, "DelaySeconds", delay_seconds_max(settings));
  if (!settings.fifo()) return delay;
  if (delay > Seconds{0}) {
    throw invalid_parameter("DelaySeconds", std::to_string(delay->count()), not_for_queue_type);
  }
  return std::nullopt;
}

Outgoing read_message(const Call& call, const Address& address, const json::object& fields, SentDigests& digests) {
  const pb::Settings& settings = address.queue->settings();
  const std::string_view text = body_of(fields);
  const json::object& sent = map_member(fields, "MessageAttributes");
  check_contents(*address.queue, text, sent);

  Outgoing message;
  if (const auto id = optional_token(fields, "MessageDeduplicationId")) {
    if (!settings.fifo()) throw invalid_parameter("MessageDeduplicationId", *id, not_for_queue_type);
    message.body.mutable_deduplication_id()->assign(*id);
  }
  message.channel = choose_channel(address.selector, fields);
  call.caller.require_channel(call.access, address.permitted, message.channel);
  if (settings.fifo() && address.permitted.confined()) {
    message.id_scope = address.permitted.id_scope(exact_selector(message.channel));
  }
  message.delay = read_delay(settings, fields);
  if (!sent.empty()) {
    MessageAttributes& attributes = *message.body.mutable_attributes() = parse_message_attributes(sent);
    digests.attributes = md5_of(attributes);
    normalize_numbers(attributes);
  }
  digests.system_attributes = store_trace_header(call, map_member(fields, "MessageSystemAttributes"), message.body);
  message.body.mutable_text()->assign(text);
  if (const auth::Key* key = call.caller.key()) message.body.set_sender(key->id);
  return message;
}

void describe_sent(const Call& call, bool fifo, const Sent& sent, const SentDigests& digests) {
  Result& result = *call.result;
  result.add_plain("MessageId", message_uuid(call.broker.catalog(), sent.id).text());
  result.add_digest("MD5OfMessageBody", sent.text_md5);
  result.add_digest("MD5OfMessageAttributes", digests.attributes);
  result.add_digest("MD5OfMessageSystemAttributes", digests.system_attributes);
  if (fifo) result.add_plain("SequenceNumber", sequence_number(sent.id));
}

Task<std::vector<Sent>> send_each(const Call& call, Address&& address, std::vector<Outgoing>&& messages) {
  return call.broker.send(std::move(address.queue), std::move(messages), {});
}

}  // namespace

Task<json::object> send_message(const Call& call, const json::object& input) {
  required_text(input, "MessageBody");
  Address address = resolve_queue_url(call, input);
  const bool fifo = address.queue->settings().fifo();
  check_fifo_ids_present(address, input, errors::missing_parameter);
  SentDigests digests;
  std::vector<Outgoing> messages;
  messages.push_back(read_message(call, address, input, digests));
  const std::vector<Sent> sent = co_await send_each(call, std::move(address), std::move(messages));
  throw_unless_ok(sent.front().outcome);
  call.result->reserve(sent_entry_bytes);
  describe_sent(call, fifo, sent.front(), digests);
  // SQS answers a duplicate as it did the original, so only a caller that asks, such as the console, is told.
  if (sent.front().duplicate && input.contains("ReportDuplicate")) call.result->add_plain("Duplicate", "true");
  co_return call.new_object();
}

Task<json::object> send_message_batch(const Call& call, const json::object& input) {
  Address address = resolve_queue_url(call, input);
  Batch batch(call, input);
  batch.check_size("MessageBody", message_bytes_max);
  const bool fifo = address.queue->settings().fifo();
  for (const json::value& entry : batch.entries()) {
    check_fifo_ids_present(address, entry.get_object(), errors::invalid_parameter_value);
  }
  boost::container::static_vector<SentDigests, batch_entries_max> digests;
  std::size_t position = 0;
  const auto read_entry = [&](const json::object& entry) {
    ++position;
    if (body_of(entry).empty()) {
      throw Error(fifo ? errors::invalid_parameter_value : errors::empty_value,
                  "No Value Found for SendMessageBatchRequestEntry.{}.MessageBody.", position);
    }
    SentDigests of_entry;
    Outgoing message = read_message(call, address, entry, of_entry);
    digests.push_back(std::move(of_entry));
    return message;
  };
  // On a FIFO queue, the entries after a refused one would overtake it.
  std::vector<Outgoing> messages =
      batch.read(read_entry, fifo ? Batch::Fault::fails_request : Batch::Fault::fails_entry);
  std::vector<Sent> sent;
  if (!messages.empty()) sent = co_await send_each(call, std::move(address), std::move(messages));
  call.result->reserve(sent.size() * sent_entry_bytes);
  co_return batch.report([&](std::size_t index) { throw_unless_ok(sent[index].outcome); },
                         [&](std::size_t index) { describe_sent(call, fifo, sent[index], digests[index]); });
}

}  // namespace sluice::sqs
