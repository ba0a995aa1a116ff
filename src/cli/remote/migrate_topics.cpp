// Shows the topics of a migration's plan, and creates them.

#include <fmt/ranges.h>

#include "cli/remote/migration.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {

json::object TopicPlan::as_json() const {
  json::array planned;
  for (const Subscription& each : subscriptions)
    planned.push_back(json::object{{"endpoint", each.endpoint}, {"attributes", each.attributes}});
  json::object line{{"topic", name},
                    {"plan", !obstacle.empty() ? "skip"
                             : exists          ? "keep"
                                               : "create"},
                    {"attributes", attributes},
                    {"subscriptions", std::move(planned)},
                    {"notes", json::array(notes.begin(), notes.end())}};
  json::object& tags_by_key = line["tags"].emplace_object();
  for (const json::value& tag : tags) tags_by_key[text_at(tag, "Key")] = tag.at("Value");
  if (!obstacle.empty()) line["error"] = obstacle;
  return line;
}

void TopicPlan::print() const {
  if (!obstacle.empty()) return print_line(fmt::format("  {}: skip, because {}", name, obstacle));
  print_line(fmt::format("  {}: {}", name, exists ? "exists here, and keeps its settings" : "create"));
  // A policy is too long to show.
  const auto notable = [](const json::object& given) {
    std::vector<std::string> shown;
    for (const auto& attribute : given) {
      const std::string key(attribute.key());
      shown.push_back(key.ends_with("Policy") ? "a " + key : fmt::format("{}={}", key, text_at(given, key)));
    }
    return shown;
  };
  std::vector<std::string> settings = notable(attributes);
  if (!tags.empty()) settings.push_back(count_of(std::ssize(tags), "tag"));
  if (!exists && !settings.empty()) print_line(fmt::format("    With {}.", fmt::join(settings, ", ")));
  for (const Subscription& each : subscriptions) {
    print_line(fmt::format("    Subscribe {}{}{}.", each.endpoint, each.attributes.empty() ? "" : ", with ",
                           fmt::join(notable(each.attributes), ", ")));
  }
  for (const std::string& note : notes) print_line("    " + note);
}

void TopicPlan::carry_out(Session& session) const {
  if (!exists) session.sns("CreateTopic", {{"Name", name.substr(1)}, {"Attributes", attributes}, {"Tags", tags}});
  for (const Subscription& each : subscriptions) {
    session.sns("Subscribe",
                {{"TopicArn", arn}, {"Protocol", "sqs"}, {"Endpoint", each.endpoint}, {"Attributes", each.attributes}});
  }
}

}  // namespace sluice::remote
