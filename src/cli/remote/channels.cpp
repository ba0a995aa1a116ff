// The commands on a queue's channels and rules.

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {
namespace {

std::string selector_of(const json::value& rule) { return text_at(rule, "channel") + text_at(rule, "prefix"); }

std::string settings_of(const json::value& rule) {
  std::vector<std::string> settings;
  for (const auto& setting : rule.at("attributes").as_object()) {
    settings.push_back(std::string(setting.key()) + "=" + std::string(setting.value().as_string()));
  }
  return settings.empty() ? "none" : fmt::to_string(fmt::join(settings, " "));
}

std::string rule_cell(const json::value& channel) {
  const json::value* rule = channel.as_object().if_contains("rule");
  if (!rule) return {};
  const std::string prefix = text_at(*rule, "prefix");
  return prefix.empty() ? settings_of(*rule) : fmt::format("{} (from {})", settings_of(*rule), prefix);
}

bool is_branch(const json::value& channel) { return channel.as_object().contains("branchChannels"); }

std::vector<std::string> row_of(const json::value& channel, std::uint32_t indent) {
  const std::string name = text_at(channel, "channel");
  const auto count = [&](std::string_view figure) { return fmt::to_string(number_at(channel, figure)); };
  return {std::string(2 * std::size_t{indent}, ' ') + (name.empty() ? "(no channel)" : name),
          count("ready"),
          count("inFlight"),
          count("delayed"),
          is_branch(channel) ? "" : brief_duration(number_at(channel, "oldestAgeMillis")),
          brief_size(number_at(channel, "bytes")),
          fmt::format("{:.0f}%", 100 * channel.at("consumerShare").to_number<double>()),
          rule_cell(channel)};
}

// Adds the highest matches to the table, each branch followed by its own children. Returns the server's answer.
json::value add_ranking(Session& session, const Arguments& arguments, const std::string& selector, std::uint32_t level,
                        Table& table) {
  Query query = with_selector(selector, {{"order", arguments.order}, {"limit", fmt::to_string(arguments.limit)}});
  if (arguments.depth != 0) query.emplace("branches", "true");
  json::value ranking = session.admin("GET", queue_path(arguments.queue, "/channels"), query);
  for (const json::value& channel : list_at(ranking, "channels")) {
    arguments.json ? print_json(channel) : table.add(row_of(channel, level));
    if (is_branch(channel) && level + 1 < arguments.depth)
      add_ranking(session, arguments, text_at(channel, "channel") + "*", level + 1, table);
  }
  return ranking;
}

// Changes a rule and returns it if the arguments set or clear anything. Otherwise returns the matching rules.
json::array find_rules(Session& session, const Arguments& arguments) {
  const std::string path = queue_path(arguments.queue, "/rules");
  const bool changes = arguments.clear || !arguments.attributes.empty();
  json::object attributes = json::value_from(arguments.attributes).as_object();
  json::array rules;
  if (!changes || arguments.clear) {
    const json::value listing = session.admin("GET", path);
    for (const json::value& rule : list_at(listing, "rules")) {
      if (arguments.channel.empty() || selector_of(rule) == arguments.channel) rules.push_back(rule);
    }
  }
  if (!changes) return rules;
  for (const json::value& rule : rules) {
    for (const auto& setting : rule.at("attributes").as_object()) attributes.emplace(setting.key(), "");
  }
  return json::array(1, session.admin("PATCH", path, with_selector(arguments.channel), json::serialize(attributes)));
}

}  // namespace

std::string find_branch(Session& session, const std::string& queue, const std::string& name) {
  if (name.empty() || name.ends_with('*')) return {};
  try {
    const std::string separator = text_at(session.admin("GET", queue_path(queue)), "channelSeparator");
    if (separator.empty()) return {};
    const std::string branch = name.ends_with(separator) ? name : name + separator;
    const Query query = with_selector(branch + "*", {{"branches", "true"}, {"limit", "1"}});
    const json::value ranking = session.admin("GET", queue_path(queue, "/channels"), query);
    return list_at(ranking, "channels").empty() ? "" : branch;
  } catch (const std::runtime_error&) {
    return {};  // It is only for advice, and the key need not be allowed to look.
  }
}

void list_channels(Session& session, const Arguments& arguments) {
  Table table({"CHANNEL", ">READY", ">IN FLIGHT", ">DELAYED", ">OLDEST", ">SIZE", ">SHARE", "RULE"});
  const json::value ranking = add_ranking(session, arguments, arguments.channel, 0, table);
  if (arguments.json) return;
  table.print();
  if (list_at(ranking, "channels").size() == arguments.limit && number_at(ranking, "total") > arguments.limit) {
    print_line(fmt::format("The queue has {}.", count_of(number_at(ranking, "total"), "channel")));
  }
}

void set_or_list_rules(Session& session, const Arguments& arguments) {
  Table table({"CHANNEL", "RULE"});
  for (const json::value& rule : find_rules(session, arguments)) {
    if (arguments.json) print_json(rule);
    table.add({selector_of(rule), settings_of(rule)});
  }
  if (!arguments.json) table.print();
  if (arguments.attributes.empty()) return;
  if (const std::string branch = find_branch(session, arguments.queue, arguments.channel);
      branch.size() > arguments.channel.size()) {
    print_note(fmt::format("{} is one channel. A rule on {} binds the branch.", arguments.channel, branch));
  }
}

}  // namespace sluice::remote
