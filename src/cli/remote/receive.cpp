#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"
#include "model/limits.h"

namespace sluice::remote {
namespace {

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

}  // namespace sluice::remote
