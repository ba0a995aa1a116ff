// The commands that show messages.

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"
#include "model/characters.h"
#include "model/limits.h"

namespace sluice::remote {
namespace {

constexpr std::size_t messages_per_page = 100;
constexpr std::size_t preview_bytes = 100;

void delete_received(Session& session, const std::string& queue, const json::array& messages) {
  json::array entries;
  for (const json::value& message : messages) {
    entries.emplace_back(
        json::object{{"Id", fmt::to_string(entries.size())}, {"ReceiptHandle", message.at("ReceiptHandle")}});
  }
  const json::value answer = session.sqs("DeleteMessageBatch", {{"QueueUrl", queue}, {"Entries", std::move(entries)}});
  if (const json::array& failed = list_at(answer, "Failed"); !failed.empty()) {
    throw std::runtime_error("a message was shown but not deleted: " + text_at(failed.front(), "Message"));
  }
}

// The admin API returns binary values in base64, in the member <name>Base64.
std::string bytes_at(const json::value& object, const std::string& name) {
  const std::string encoded = text_at(object, name + "Base64");
  return encoded.empty() ? text_at(object, name) : "(base64) " + encoded;
}

std::string preview_of(const std::string& body) {
  if (body.size() <= preview_bytes) return body;
  std::string start = body.substr(0, preview_bytes);
  while (!is_utf8(start)) start.pop_back();
  return start + "...";
}

void print_in_full(const json::value& message) {
  const auto field = [](std::string_view name, const std::string& value) {
    if (!value.empty()) print_line(fmt::format("{:<16}{}", name, value));
  };
  field("Id", text_at(message, "id"));
  field("Channel", text_at(message, "channel"));
  field("State", text_at(message, "state"));
  field("Receives", fmt::to_string(number_at(message, "receives")));
  field("Sent", to_rfc3339(from_millis(number_at(message, "sentAt"))));
  field("Dead letter of", text_at(message, "deadLetterOf"));
  for (const json::value& attribute : list_at(message, "attributes")) {
    field("Attribute", text_at(attribute, "name") + "=" + bytes_at(attribute, "value"));
  }
  field("Body", bytes_at(message, "body"));
  print_line("");
}

}  // namespace

void receive_messages(Session& session, const Arguments& arguments) {
  const std::string address = channel_address(arguments.queue, arguments.channel);
  json::object request{{"QueueUrl", address},
                       {"MessageSystemAttributeNames", json::array(1, "All")},
                       {"MessageAttributeNames", json::array(1, "All")},
                       {"WaitTimeSeconds", arguments.follow ? wait_seconds_max : arguments.wait_seconds}};
  if (arguments.visibility_seconds) request["VisibilityTimeout"] = *arguments.visibility_seconds;
  std::uint64_t left = arguments.limit;
  if (left == 0) left = arguments.follow ? UINT64_MAX : 1;
  while (left > 0) {
    request["MaxNumberOfMessages"] = std::min<std::uint64_t>(left, batch_entries_max);
    const json::value answer = session.sqs("ReceiveMessage", request);
    const json::array& messages = list_at(answer, "Messages");
    if (messages.empty() && !arguments.follow) return;
    // Print before deleting, so that a full disk or a closed pipe loses no message.
    for (const json::value& message : messages)
      arguments.json ? print_json(message) : print_line(text_at(message, "Body"));
    if (!arguments.keep && !messages.empty()) delete_received(session, address, messages);
    left -= std::min<std::uint64_t>(left, messages.size());
  }
}

void peek_messages(Session& session, const Arguments& arguments) {
  Query query{{"channel", arguments.channel}, {"state", arguments.state == "in-flight" ? "inFlight" : arguments.state}};
  Table table({"ID", "CHANNEL", "STATE", ">RECEIVES", ">AGE", "BODY"});
  std::size_t left = arguments.limit;
  do {
    query["limit"] = fmt::to_string(std::min(left, messages_per_page));
    const json::value page = session.admin("GET", queue_path(arguments.queue, "/messages"), query);
    for (const json::value& message : list_at(page, "messages")) {
      if (arguments.json) {
        print_json(message);
      } else if (arguments.full) {
        print_in_full(message);
      } else {
        table.add({text_at(message, "id"), text_at(message, "channel"), text_at(message, "state"),
                   fmt::to_string(number_at(message, "receives")),
                   brief_duration(number_at(page, "now") - number_at(message, "sentAt")),
                   preview_of(bytes_at(message, "body"))});
      }
    }
    left -= std::min(left, list_at(page, "messages").size());
    query["after"] = text_at(page, "next");
  } while (left > 0 && !query["after"].empty());
  if (!arguments.json && !arguments.full) table.print();
}

}  // namespace sluice::remote
