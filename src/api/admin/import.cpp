// Storing a batch of exported messages, in order, up to the first that is refused.

#include <algorithm>
#include <span>

#include <boost/json/parse.hpp>

#include "api/admin/operations.h"
#include "base/json_size.h"
#include "model/limits.h"
#include "model/number.h"
#include "model/portable_message.h"

namespace sluice::admin {
namespace {

// OCI lets a message's properties exceed the queue's largest message, up to this much with the body.
constexpr std::size_t bytes_with_properties_max = 512 << 10;
constexpr int typed_attributes_max = 10;

constexpr aws::ErrorKind import_queue_full{"", "QueueFull", 403};
constexpr aws::ErrorKind import_channel_full{"", "ChannelFull", 403};

json::array read_import_body(const Call& call) {
  const std::string& text = call.request.body;
  boost::system::error_code error;
  json::value body = has_too_many_json_values(text, import_values_max) ? json::value() : json::parse(text, error);
  json::value* messages =
      body.is_object() && body.get_object().size() == 1 ? body.get_object().if_contains("messages") : nullptr;
  if (!messages || !messages->is_array() || messages->get_array().size() > import_messages_max) {
    throw Error(aws::errors::malformed_input,
                "The body must be a JSON object with only `messages`, a list of at most {}, and at most {} values.",
                import_messages_max, import_values_max);
  }
  return std::move(messages->get_array());
}

// A message passes if some API could have sent it to this queue.
void check_imported_size(const pb::Settings& settings, const pb::Body& body) {
  const std::size_t limit = settings.message_bytes_max();
  const bool oci_could = !settings.fifo() && std::ranges::all_of(body.attributes(), [](const pb::Attribute& attribute) {
    return attribute.type() == "String";
  });
  std::size_t bytes = size_of(body);
  if (!oci_could && body.attributes_size() > typed_attributes_max) {
    throw Error(aws::errors::invalid_parameter_value,
                "A message may have more than {} attributes only on a standard queue, if all are of type String.",
                typed_attributes_max);
  }
  for (const pb::Attribute& attribute : body.attributes()) {
    const std::string& value = attribute.value();
    if (oci_could) bytes -= attribute.type().size();
    // SQS measures a Number as it was sent, and 1e100 is stored in full.
    if (attribute.type().starts_with("Number") && normalize_number(value) == value) bytes -= value.size() - 1;
  }
  if (body.text().size() > limit || bytes > (oci_could ? std::max(limit, bytes_with_properties_max) : limit)) {
    throw Error(aws::errors::invalid_parameter_value, "The message has {} bytes, and this queue takes at most {}.",
                size_of(body), limit);
  }
}

// Never the queue's own delay, which the message has served already.
Seconds remaining_delay(const pb::Settings& settings, std::optional<Instant> due_at) {
  const Instant now = Loop::current().now();
  Seconds delay = due_at > now ? std::chrono::ceil<Seconds>(*due_at - now) : Seconds{0};
  if (settings.fifo()) delay = std::min(delay, Seconds{settings.delay_seconds()});
  if (delay > Seconds{delay_seconds_max(settings)}) {
    throw Error(aws::errors::invalid_parameter_value,
                "The message is due in {} s, and this queue's MaxDelaySeconds is {}.", delay.count(),
                delay_seconds_max(settings));
  }
  if (delay >= Seconds{settings.retention_seconds()}) throw Error::from(pb::DELAY_TOO_LONG);
  return delay;
}

Outgoing read_imported(const Call& call, const Queue& queue, const ChannelSet& permitted, const json::value& value) {
  const pb::Settings& settings = queue.settings();
  PortableMessage given = read_portable_message(value);
  call.caller.require_channel(auth::sending, permitted, given.channel);
  // No sender can reach a consumer group or built-in dead-letter queue directly, so that takes more than `send`.
  if (queue.hidden()) {
    call.caller.require(auth::purging, queue, given.channel.empty() ? whole_queue() : exact_selector(given.channel));
  }
  check_imported_size(settings, given.body);
  Outgoing message{.channel = std::move(given.channel),
                   .body = std::move(given.body),
                   .delay = remaining_delay(settings, given.due_at)};
  if (const auth::Key* key = call.caller.key()) message.body.set_sender(key->id);
  if (!settings.fifo()) {
    message.body.clear_deduplication_id();
    return message;
  }
  if (message.channel.empty()) throw Error(aws::errors::missing_parameter, "A FIFO queue's message needs a channel.");
  if (permitted.confined()) message.id_scope = permitted.id_scope(exact_selector(message.channel));
  message.repeat_key = given.repeat_key.empty() ? std::string(random_uuid().text()) : std::move(given.repeat_key);
  return message;
}

Error import_refusal(Outcome outcome) {
  Error error = Error::from(outcome);
  if (outcome != pb::QUEUE_FULL && outcome != pb::CHANNEL_FULL) return error;
  return {outcome == pb::QUEUE_FULL ? import_queue_full : import_channel_full, "{}", error.what()};
}

// A send is all or nothing only within a partition. So where a limit could refuse a message, a run keeps to one
// partition, and to the size of an ordinary batch, so that it takes no larger burst than any sender can.
std::size_t length_of_run(const Call& call, const Queue& queue, std::span<const Outgoing> rest) {
  if (!queue.settings().has_queue_bytes_max() && call.broker.catalog().rule_count(queue.id()) == 0) return rest.size();
  const auto place = [&](const Outgoing& message) {
    return queue.partitions() == 1   ? 0
           : message.channel.empty() ? queue.partitions()
                                     : queue.partition_of(message.channel);
  };
  std::size_t length = 1;
  while (length < std::min<std::size_t>(rest.size(), batch_entries_max) && place(rest[length]) == place(rest[0]))
    ++length;
  return length;
}

struct Imported {
  std::size_t count = 0;
  Outcome next = pb::OK;  // Why the message after them was refused.
};

Task<Imported> send_until_refused(const Call& call, QueuePtr queue, std::span<const Outgoing> messages) {
  const SendOptions options{.all_or_nothing = true};
  std::size_t done = 0;
  std::size_t fitting = 0;  // Of the run that was just refused.
  while (done < messages.size()) {
    const auto rest = messages.subspan(done);
    const auto run = rest.first(fitting != 0 ? std::exchange(fitting, 0) : length_of_run(call, *queue, rest));
    std::vector<Outgoing> copies(run.begin(), run.end());
    const std::vector<Sent> sent = co_await call.broker.send(queue, std::move(copies), options);
    const auto refused = std::ranges::find_if(sent, [](const Sent& one) { return one.outcome != pb::OK; });
    done += refused - sent.begin();
    if (refused == sent.end()) continue;
    fitting = std::find_if(refused, sent.end(), [](const Sent& one) { return one.at_fault; }) - refused;
    if (fitting == 0 || fitting == static_cast<std::size_t>(sent.end() - refused))
      co_return Imported{done, refused->outcome};
  }
  co_return Imported{done};
}

}  // namespace

Task<json::object> import_messages(const Call& call) {
  const QueuePtr queue = resolve_queue(call);
  if (queue->is_topic() || queue->is_subscription())
    throw Error(errors::conflict, "Only a queue takes an import. Publish to the topic instead.");
  const ChannelSet permitted = call.caller.require(call.access, *queue);
  std::vector<Outgoing> messages;
  std::optional<Error> refusal;
  for (const json::value& value : read_import_body(call)) {
    try {
      messages.push_back(read_imported(call, *queue, permitted, value));
    } catch (const Error& error) {
      refusal = error;
    } catch (const InvalidInput& invalid) {
      refusal = Error::from(invalid);
    } catch (const auth::Denial& denial) {
      refusal = Error::from(denial);
    }
    if (refusal) break;
  }
  const Imported imported = co_await send_until_refused(call, queue, messages);
  if (imported.next != pb::OK) refusal = import_refusal(imported.next);
  json::object output{{"imported", imported.count}};
  if (refusal) output["refused"] = json::object{{"code", refusal->kind().query_code}, {"message", refusal->what()}};
  co_return output;
}

}  // namespace sluice::admin
