#include <csignal>
#include <cstdio>
#include <limits>

#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "cli/remote/commands.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {
namespace {

// console/src/pages/transfer.tsx writes the same.
json::object exported_form(const json::object& message) {
  json::object line;
  for (const std::string_view name : {"id", "channel", "body", "attributes", "traceHeader", "deduplicationId", "state",
                                      "receives", "sentAt", "deadLetterOf"}) {
    if (const json::value* value = message.if_contains(name)) line.emplace(name, *value);
  }
  if (!line.contains("body")) throw std::runtime_error("the server gave a message without its body");
  // A retry delay belongs to the receives, which an import forgets.
  if (message.at("state") == "delayed" && message.at("receives") == 0) line.emplace("dueAt", message.at("hiddenUntil"));
  return line;
}

// The highest number if it is unknown.
std::int64_t messages_held(Session& session, const std::string& queue) {
  try {
    const json::object described = session.admin("GET", queue_path(queue));
    if (const json::value* figures = described.if_contains("figures"))
      return number_at(*figures, "ready") + number_at(*figures, "inFlight") + number_at(*figures, "delayed");
  } catch (const Refused&) {  // NOLINT(bugprone-empty-catch): a queue's policy may allow receiving, but not counting.
  }
  return std::numeric_limits<std::int64_t>::max();
}

void write_pages(Session& session, const Arguments& arguments, std::int64_t& written) {
  const std::int64_t held = messages_held(session, arguments.queue);
  const std::string state = arguments.state == "in-flight" ? "inFlight" : arguments.state;
  Query query = with_selector(arguments.channel, {{"limit", "100"}, {"state", state}});
  std::optional<std::int64_t> started_at;
  std::int64_t unreadable = 0;
  Progress progress;
  do {
    const json::value page = session.admin("GET", queue_path(arguments.queue, "/messages"), query);
    if (!started_at) started_at = number_at(page, "now");
    for (const json::value& message : page.at("messages").as_array()) {
      // So that `export | import` on one queue ends. Time alone would not do, as a cluster's clocks differ.
      if (written >= held && number_at(message, "sentAt") > *started_at) continue;
      print_json(exported_form(message.as_object()));
      ++written;
    }
    if (!output_is_terminal()) progress.show("Exported", written, 0);
    unreadable += number_at(page, "unreadable");
    query["after"] = text_at(page, "next");
  } while (!query["after"].empty());
  if (unreadable != 0) {
    throw std::runtime_error(fmt::format("the server cannot read {}, and its log says why. All the others are written",
                                         count_of(unreadable, "message")));
  }
}

}  // namespace

void export_messages(Session& session, const Arguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // Else a closed pipe would end the export without a word.
  std::int64_t written = 0;
  try {
    write_pages(session, arguments, written);
  } catch (const std::exception& failure) {
    rethrow_with(failure, fmt::format("The export is incomplete: it stopped after {}", count_of(written, "message")));
  }
  fmt::print(stderr, "Exported {}\n", count_of(written, "message"));
}

}  // namespace sluice::remote
