// The commands that find messages, and say why they wait.

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"
#include "model/characters.h"

namespace sluice::remote {
namespace {

constexpr std::size_t messages_per_page = 100;
constexpr std::size_t preview_bytes = 100;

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

std::string names_at(const json::value& object, std::string_view member) {
  std::vector<std::string> names;
  for (const json::value& name : list_at(object, member)) names.emplace_back(name.as_string());
  return fmt::to_string(fmt::join(names, ", "));
}

void print_in_full(const json::value& message, bool with_queue) {
  const auto field = [](std::string_view name, const std::string& value) {
    if (!value.empty()) print_line(fmt::format("{:<16}{}", name, value));
  };
  field("Id", text_at(message, "id"));
  field("Published as", text_at(message, "publishedId"));
  if (message.as_object().contains("confirmation")) field("Kind", "a confirmation for the endpoint");
  if (with_queue) field("Queue", text_at(message, "queue"));
  field("Channel", text_at(message, "channel"));
  field("State", text_at(message, "state"));
  for (const json::value& wait : list_at(message, "waits")) field("Why", text_at(wait, "text"));
  field("Receives", fmt::to_string(number_at(message, "receives")));
  field("Sent", to_rfc3339(from_millis(number_at(message, "sentAt"))));
  if (const std::int64_t at = number_at(message, "deadLetteredAt")) {
    field("Dead-lettered", fmt::format("{}, after {}", to_rfc3339(from_millis(at)),
                                       count_of(number_at(message, "deadLetteredAfterReceives"), "receive")));
  }
  const std::string gone =
      message.as_object().contains("deadLetterCause") ? "(a deleted subscription)" : "(a deleted queue)";
  field("Dead letter of",
        message.as_object().contains("deadLetterOfDeleted") ? gone : text_at(message, "deadLetterOf"));
  if (const json::value* cause = message.as_object().if_contains("deadLetterCause"))
    field("Because", text_at(*cause, "text"));
  field("Subject", text_at(message, "subject"));
  for (const json::value& attribute : list_at(message, "attributes")) {
    field("Attribute", text_at(attribute, "name") + "=" + bytes_at(attribute, "value"));
  }
  field("Body", bytes_at(message, "body"));
  print_line("");
}

// Shows each message as it is found, unless it goes in a table.
class PeekOutput {
 public:
  explicit PeekOutput(const Arguments& arguments)
      : arguments_(arguments), table_(with_queue("QUEUE", {"ID", "CHANNEL", "STATE", ">RECEIVES", ">AGE", "BODY"})) {}

  [[nodiscard]] bool in_full() const { return arguments_.full || !arguments_.message_id.empty(); }

  void add(const json::value& message, std::int64_t now) {
    if (arguments_.json) return print_json(message);
    if (in_full()) return print_in_full(message, arguments_.everywhere);
    table_.add(with_queue(text_at(message, "queue"),
                          {text_at(message, "id"), text_at(message, "channel"), text_at(message, "state"),
                           fmt::to_string(number_at(message, "receives")),
                           brief_duration(now - number_at(message, "sentAt")), preview_of(bytes_at(message, "body"))}));
  }

  void finish() const {
    if (!arguments_.json && !in_full()) table_.print();
  }

 private:
  [[nodiscard]] std::vector<std::string> with_queue(std::string queue, std::vector<std::string> cells) const {
    if (arguments_.everywhere) cells.insert(cells.begin(), std::move(queue));
    return cells;
  }

  const Arguments& arguments_;
  Table table_;
};

Query query_for_peek(const Arguments& arguments) {
  Query query{{"state", arguments.state == "in-flight" ? "inFlight" : arguments.state},
              {"id", arguments.message_id},
              {"contains", arguments.search},
              {"everywhere", arguments.everywhere ? "true" : ""},
              {"explain", arguments.full ? "true" : ""}};
  for (const auto& [name, value] : arguments.attributes) {
    if (name.empty() || value.empty()) throw std::runtime_error("--attribute needs both a name and a value");
    query.emplace("attribute." + name, value);
  }
  return with_selector(arguments.channel, std::move(query));
}

}  // namespace

json::value look_through(Session& session, const std::string& queue, Query query, std::size_t limit,
                         const MessageTaker& take) {
  std::optional<Progress> progress;
  std::uint64_t searched = 0;
  std::uint64_t total = 0;
  for (;;) {
    query["limit"] = fmt::to_string(std::min(limit, messages_per_page));
    json::value page = session.admin("GET", queue_path(queue, "/messages"), query);
    const json::array& messages = list_at(page, "messages");
    if (!messages.empty()) progress.reset();
    for (const json::value& message : messages) take(message, number_at(page, "now"));
    if (const std::int64_t unreadable = number_at(page, "unreadable"))
      print_note(
          fmt::format("Left out {} that the server cannot read. Its log says why.", count_of(unreadable, "message")));
    limit -= std::min(limit, messages.size());
    query["after"] = text_at(page, "next");
    if (limit == 0 || query["after"].empty()) return page;
    searched += number_at(page, "searched");
    total += number_at(page, "toSearch");
    if (searched != 0) (progress ? *progress : progress.emplace()).show("Searched", searched, total);
  }
}

void peek_messages(Session& session, const Arguments& arguments) {
  PeekOutput output(arguments);
  std::size_t found = 0;
  const json::value last = look_through(session, arguments.queue, query_for_peek(arguments), arguments.limit,
                                        [&](const json::value& message, std::int64_t now) {
                                          ++found;
                                          output.add(message, now);
                                        });
  const bool searched = last.as_object().contains("searched");
  if (found != 0 || !searched) output.finish();
  if (searched && last.as_object().contains("next"))
    print_note(fmt::format("It stopped at {}. --limit looks for more.", count_of(arguments.limit, "message")));
  if (const std::string names = names_at(last, "forbidden"); !names.empty() && (arguments.everywhere || found == 0))
    print_note(fmt::format("This key may not look in {}.", names));
  if (!searched || found != 0) return;
  if (!arguments.message_id.empty())
    print_note("If it was removed, or redriven under a new id, `sluice audit` says so.");
  const std::string elsewhere = names_at(last, "elsewhere");
  throw std::runtime_error(fmt::format(
      "no message matches{}",
      elsewhere.empty() ? "" : fmt::format(" in {}. Add --everywhere to look in {} too", arguments.queue, elsewhere)));
}

void explain_waits(Session& session, const Arguments& arguments) {
  if (!arguments.message_id.empty()) return peek_messages(session, arguments);
  const json::value answer =
      session.admin("GET", queue_path(arguments.queue, "/waits"), with_selector(arguments.channel));
  Table table({">MESSAGES", "REASON", "FOR EXAMPLE IN", "WHY"});
  for (const json::value& wait : list_at(answer, "waits")) {
    if (arguments.json) print_json(wait);
    table.add({fmt::to_string(number_at(wait, "messages")), text_at(wait, "reason"), text_at(wait, "channel"),
               text_at(wait, "text")});
  }
  if (!arguments.json) list_at(answer, "waits").empty() ? print_line("No message waits.") : table.print();
  if (is_subscription_name(arguments.queue)) note_obstacles(session, arguments.queue);
  if (const std::string groups = names_at(answer, "consumerGroups"); !groups.empty())
    print_note(fmt::format("Its consumer groups hold messages of their own: {}.", groups));
  if (const std::string branch = find_branch(session, arguments.queue, arguments.channel); !branch.empty())
    print_note(fmt::format("{} is one channel. For the branch, give '{}*'.", arguments.channel, branch));
}

}  // namespace sluice::remote
