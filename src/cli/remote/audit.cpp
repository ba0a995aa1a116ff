// The command that shows the audit trail.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {
namespace {

constexpr std::uint32_t audit_entries_per_page = 1000;

// A policy would fill the screen, so a long value is cut to the part where the two begin to differ. --json has it
// whole.
std::string brief_audited_value(const json::value& change, std::string_view member) {
  constexpr std::size_t bytes_shown_max = 60;
  if (!change.as_object().contains(member)) return "unset";
  const std::string value = text_at(change, member);
  if (value.size() <= bytes_shown_max) return value.empty() ? "\"\"" : value;
  const std::string other = text_at(change, member == "to" ? "from" : "to");
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(value, other).in1 - value.begin());
  const auto character_at = [&](std::size_t at) {
    while (at > 0 && at < value.size() && is_continuation_byte(value[at])) --at;
    return at;
  };
  const std::size_t start = character_at(same - std::min(same, bytes_shown_max / 2));
  const std::size_t end = character_at(start + bytes_shown_max);
  return (start == 0 ? "" : "...") + value.substr(start, end - start) + (end < value.size() ? "..." : "");
}

std::string audited_details(const json::value& entry) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view label, std::string_view member) {
    if (const std::string text = text_at(entry, member); !text.empty())
      parts.push_back(fmt::format("{} {}", label, text));
  };
  add("group", "group");
  add("endpoint", "endpoint");
  add("message", "messageId");
  if (const std::int64_t messages = number_at(entry, "messages"); messages != 0 && text_at(entry, "messageId").empty())
    parts.push_back((entry.as_object().contains("moreMessages") ? "over " : "") + count_of(messages, "message"));
  add("to", "destination");
  add("as", "newMessageId");
  const bool creates = text_at(entry, "action").starts_with("create-") || text_at(entry, "action") == "subscribe";
  for (const json::value& change : list_at(entry, "changes")) {
    parts.push_back(fmt::format("{}: {}{}", text_at(change, "name"),
                                creates ? "" : brief_audited_value(change, "from") + " -> ",
                                brief_audited_value(change, "to")));
  }
  if (const std::int64_t omitted = number_at(entry, "changesOmitted"))
    parts.push_back(fmt::format("and {} more", omitted));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::vector<std::string> audited_cells(const json::value& entry) {
  const auto or_dash = [](std::string text) { return text.empty() ? "-" : text; };
  const std::string channels = text_at(entry, "channel") + text_at(entry, "prefix");
  return {to_rfc3339(from_millis(number_at(entry, "at"))).substr(0, 19) + 'Z',
          entry.as_object().contains("keyHidden") ? "(hidden)" : or_dash(text_at(entry, "key")),
          or_dash(text_at(entry, "address")),
          text_at(entry, "api"),
          text_at(entry, "action"),
          or_dash(text_at(entry, "managedKey") + text_at(entry, "queue") + (channels.empty() ? "" : "~") + channels),
          audited_details(entry)};
}

}  // namespace

void show_audit_trail(Session& session, const Arguments& arguments) {
  Query query{{"queue", arguments.queue}};
  Table table({"TIME", "KEY", "ADDRESS", "API", "ACTION", "ON", "DETAILS"});
  // A script that asks for no limit gets everything.
  std::uint32_t left = arguments.limit != 0 ? arguments.limit : arguments.json ? UINT32_MAX : 50;
  const std::uint32_t wanted = left;
  do {
    query["limit"] = fmt::to_string(std::min(left, audit_entries_per_page));
    const json::value page = session.admin("GET", "audit", query);
    for (const json::value& entry : list_at(page, "entries")) {
      arguments.json ? print_json(entry) : table.add(audited_cells(entry));
      --left;
    }
    query["after"] = text_at(page, "next");
  } while (left != 0 && !query["after"].empty());
  if (arguments.json) return;
  table.print();
  if (left == wanted && !arguments.queue.empty()) print_note("Nothing is recorded under that name.");
  if (!query["after"].empty()) print_note("There are older entries. Raise --limit to see them.");
}

}  // namespace sluice::remote
