// The commands that list, create and delete topics and subscriptions.

#include "model/topics.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <boost/url/parse.hpp>
#include <fmt/ranges.h>

#include "base/text.h"
#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"

namespace sluice::remote {
namespace {

constexpr std::size_t uuid_characters = 36;
constexpr std::size_t short_id_characters = 8;

// Pages through the admin API's topics or subscriptions.
json::array list_all(Session& session, const std::string& kind, Query query) {
  json::array all;
  query["limit"] = "1000";
  do {
    const json::value page = session.admin("GET", kind, query);
    all.insert(all.end(), list_at(page, kind).begin(), list_at(page, kind).end());
    query["after"] = text_at(page, "next");
  } while (!query["after"].empty());
  return all;
}

std::string short_name(const json::value& subscription) {
  const std::string name = text_at(subscription, "name");
  return name.substr(0, name.find(':') + 1 + short_id_characters);
}

std::string brief_endpoint(const json::value& subscription) {
  const std::string queue = text_at(subscription, "queue");
  return queue.empty() ? text_at(subscription, "endpoint") : channel_address(queue, text_at(subscription, "channels"));
}

bool leads_to(const json::value& subscription, std::string_view queue_or_host) {
  const std::string endpoint = text_at(subscription, "endpoint");
  if (text_at(subscription, "protocol") == "sqs") return text_at(subscription, "queue") == queue_or_host;
  const auto url = boost::urls::parse_uri(endpoint);
  return url && url->host() == queue_or_host;
}

// Null if the shard did not answer.
const json::value* deliveries_of(const json::value& subscription) {
  return subscription.as_object().if_contains("deliveries");
}

bool is_failing(const json::value& subscription) {
  const json::value* deliveries = deliveries_of(subscription);
  return deliveries && number_at(*deliveries, "failingSince") != 0;
}

// A restart forgets the last failure, so what the catalog and the backlog show counts too.
std::string_view state_of(const json::value& subscription) {
  constexpr std::int64_t behind_after_millis = 10'000;
  if (!deliveries_of(subscription)) return "unavailable";
  if (subscription.at("pending") == true) return "pending";
  if (is_failing(subscription)) return "failing";
  if (!list_at(subscription, "warnings").empty()) return "warning";
  return number_at(*deliveries_of(subscription), "oldestAgeMillis") > behind_after_millis ? "behind" : "ok";
}

std::string status_cell(const json::value& subscription) {
  const std::string_view state = state_of(subscription);
  if (!is_failing(subscription)) return std::string(state);
  return fmt::format("{}: {}", state, text_at(deliveries_of(subscription)->at("lastFailure"), "cause"));
}

std::string figure_cell(const json::value* figures, std::string_view name) {
  return figures ? fmt::to_string(number_at(*figures, name)) : "?";
}

std::string oldest_cell(const json::value* deliveries) {
  if (!deliveries) return "?";
  return number_at(*deliveries, "backlog") == 0 ? "-" : brief_duration(number_at(*deliveries, "oldestAgeMillis"));
}

void print_field(std::string_view name, const std::string& value) {
  if (!value.empty()) print_line(fmt::format("{:<16}{}", name, value));
}

void print_deliveries(const json::value& deliveries) {
  const auto time_at = [](const json::value& object, std::string_view name) {
    return number_at(object, name) == 0 ? "" : to_rfc3339(from_millis(number_at(object, name)));
  };
  print_field("Failing since", time_at(deliveries, "failingSince"));
  if (const json::value* last = deliveries.as_object().if_contains("lastFailure")) {
    const std::string detail = text_at(*last, "detail");
    print_field("Last failure", fmt::format("{}: {}{}", time_at(*last, "at"), text_at(*last, "text"),
                                            detail.empty() ? "" : " (" + detail + ")"));
  }
  const std::int64_t backlog = number_at(deliveries, "backlog");
  print_field("Backlog", backlog == 0
                             ? "none"
                             : fmt::format("{}, {}, the oldest {} old", count_of(backlog, "message"),
                                           brief_size(number_at(deliveries, "bytes")), oldest_cell(&deliveries)));
  print_field("Matched", figure_cell(&deliveries, "matched"));
  print_field("Delivered", figure_cell(&deliveries, "delivered"));
  print_field("Failed attempts", figure_cell(&deliveries, "failedAttempts"));
  for (const json::value& loss : list_at(deliveries, "losses")) {
    print_field("Given up",
                fmt::format("{} dropped and {} dead-lettered, the last at {}: {}", number_at(loss, "dropped"),
                            number_at(loss, "deadLettered"), time_at(loss, "lastAt"), text_at(loss, "text")));
  }
}

void show_subscription(Session& session, const Arguments& arguments) {
  const json::value subscription = describe_subscription(session, arguments.queue);
  if (arguments.json) return print_json(subscription);
  print_field("Name", text_at(subscription, "name"));
  print_field("ARN", text_at(subscription, "arn"));
  print_field("Endpoint", text_at(subscription, "endpoint"));
  print_field("Status", status_cell(subscription));
  if (const json::value* deliveries = deliveries_of(subscription)) print_deliveries(*deliveries);
  for (const json::value& warning : list_at(subscription, "warnings"))
    print_field("Warning", json::value_to<std::string>(warning));
  print_field("Dead letters to", text_at(subscription, "deadLetterQueue"));
  for (const auto& attribute : texts_at(subscription, "attributes"))
    print_field("Attribute",
                fmt::format("{}={}", attribute.key_c_str(), json::value_to<std::string>(attribute.value())));
}

std::string describe_backlog(const json::value* figures) {
  return figures ? count_of(number_at(*figures, "backlog"), "undelivered message") : "undelivered messages";
}

json::object subscription_attributes(const Arguments& arguments, const Location& here) {
  json::object attributes = json::value_from(arguments.attributes).as_object();
  if (arguments.raw) attributes[raw_delivery_attribute] = "true";
  if (!arguments.filter.empty()) attributes[filter_policy_attribute] = arguments.filter;
  if (arguments.filter_body) attributes[filter_scope_attribute] = "MessageBody";
  if (!arguments.dead_letter_queue.empty()) {
    attributes["RedrivePolicy"] =
        json::serialize(json::object{{"deadLetterTargetArn", queue_arn(here, arguments.dead_letter_queue)}});
  }
  return attributes;
}

}  // namespace

void note_obstacles(Session& session, const std::string& name) {
  try {
    const json::value subscription = describe_subscription(session, name);
    if (subscription.at("pending") == true) print_note("It delivers nothing until its endpoint has confirmed it.");
    for (const json::value& warning : list_at(subscription, "warnings")) print_note(warning.as_string());
  } catch (const Refused&) {  // NOLINT(bugprone-empty-catch): it is only advice, and the key may not look.
  }
}

std::string find_subscription(Session& session, const std::string& name) {
  std::string_view wanted = name;
  const std::string topic(take_piece(wanted, ':'));
  if (wanted.size() == uuid_characters && std::ranges::count(wanted, '-') == 4) return name;
  const json::array candidates =
      list_all(session, "subscriptions", {{"topic", topic}, {"search", std::string(wanted)}});
  std::vector<std::string> names;
  std::vector<std::string> choices;
  for (const json::value& each : candidates) {
    const bool by_id = wanted.size() >= short_id_characters && text_at(each, "name").starts_with(name);
    if (!by_id && !leads_to(each, wanted)) continue;
    names.push_back(text_at(each, "name"));
    choices.push_back(fmt::format("{} ({})", short_name(each), brief_endpoint(each)));
  }
  if (names.size() == 1) return names.front();
  if (names.empty())
    throw std::runtime_error(
        fmt::format("there is no subscription {}. `sluice subscriptions {}` lists them", name, topic));
  choices.resize(std::min<std::size_t>(choices.size(), 10));
  throw std::runtime_error(
      fmt::format("{} fits {} subscriptions. Give one, such as {}", name, names.size(), fmt::join(choices, ", ")));
}

json::value describe_subscription(Session& session, const std::string& name) {
  const json::object described = session.admin("GET", queue_path(name));
  if (const json::value* subscription = described.if_contains("subscription")) return *subscription;
  throw Refused("AccessDenied", "Looking into a subscription takes a grant on the whole topic.");
}

void list_topics(Session& session, const Arguments& arguments) {
  Table table(
      {"TOPIC", ">SUBSCRIPTIONS", ">PENDING", ">FAILING", ">PUBLISHED", ">BACKLOG", ">DROPPED", ">DEAD-LETTERED"});
  for (const json::value& topic : list_all(session, "topics", {{"search", arguments.search}})) {
    if (arguments.json) print_json(topic);
    const json::value* figures = topic.as_object().if_contains("figures");
    std::vector<std::string> cells{text_at(topic, "name"), figure_cell(figures ? &topic : nullptr, "subscriptions")};
    for (const std::string_view name : {"pending", "failing", "published", "backlog", "dropped", "deadLettered"})
      cells.push_back(figure_cell(figures, name));
    table.add(std::move(cells));
  }
  if (!arguments.json) table.print();
}

void list_subscriptions(Session& session, const Arguments& arguments) {
  if (is_subscription_name(arguments.queue)) return show_subscription(session, arguments);
  Table table({"SUBSCRIPTION", "TO", ">BACKLOG", ">OLDEST", ">DELIVERED", ">DROPPED", ">DEAD-LETTERED", "STATUS"});
  for (const json::value& each : list_all(session, "subscriptions", {{"topic", arguments.queue}})) {
    const json::value* deliveries = deliveries_of(each);
    if (arguments.failing && (status_cell(each) == "ok" || status_cell(each) == "pending")) continue;
    if (arguments.json) print_json(each);
    table.add({short_name(each), brief_endpoint(each), figure_cell(deliveries, "backlog"), oldest_cell(deliveries),
               figure_cell(deliveries, "delivered"), figure_cell(deliveries, "dropped"),
               figure_cell(deliveries, "deadLettered"), status_cell(each)});
  }
  if (!arguments.json) table.print();
}

void create_topic(Session& session, const Arguments& arguments) {
  if (!arguments.dead_letter_queue.empty())
    throw std::runtime_error("a topic has no dead-letter queue; give one to `sluice subscribe`");
  json::object attributes = json::value_from(arguments.attributes).as_object();
  if (is_fifo_name(arguments.queue)) attributes.emplace("FifoTopic", "true");
  const std::string arn = text_at(
      session.sns("CreateTopic", {{"Name", arguments.queue.substr(1)}, {"Attributes", attributes}}), "TopicArn");
  arguments.json ? print_json(json::object{{"topic", arguments.queue}, {"arn", arn}}) : print_line(arn);
}

void delete_topic(Session& session, const Arguments& arguments) {
  // It also refuses a misspelt name, which DeleteTopic would accept.
  const json::value topic = session.admin("GET", queue_path(arguments.queue)).at("topic");
  if (!arguments.yes) {
    confirm(fmt::format("delete {}, its {} and their {}", arguments.queue,
                        count_of(number_at(topic, "subscriptions"), "subscription"),
                        describe_backlog(topic.as_object().if_contains("figures"))));
  }
  session.sns("DeleteTopic", json::object{{"TopicArn", topic.at("arn")}});
  arguments.json ? print_json(json::object{{"topic", arguments.queue}}) : print_line("Deleted " + arguments.queue);
}

void subscribe(Session& session, const Arguments& arguments) {
  const Location here = session.location();
  const std::string& target = arguments.destination;
  const std::size_t scheme_end = target.find("://");
  const bool to_queue = scheme_end == std::string::npos;
  if (!to_queue && !arguments.channel.empty()) throw std::runtime_error("--channel goes with a queue, not with a URL");
  const json::value made = session.sns(
      "Subscribe", {{"TopicArn", topic_arn(here, arguments.queue)},
                    {"Protocol", to_queue ? "sqs" : target.substr(0, scheme_end)},
                    {"Endpoint", to_queue ? queue_arn(here, channel_address(target, arguments.channel)) : target},
                    {"Attributes", subscription_attributes(arguments, here)},
                    {"ReturnSubscriptionArn", "true"}});
  const std::string arn = text_at(made, "SubscriptionArn");
  const std::string name = arguments.queue + arn.substr(arn.rfind(':'));
  arguments.json ? print_json(json::object{{"subscription", name}, {"arn", arn}}) : print_line(name);
  note_obstacles(session, name);
}

void unsubscribe(Session& session, const Arguments& arguments) {
  const json::value subscription = describe_subscription(session, arguments.queue);
  if (!arguments.yes) {
    confirm(fmt::format("unsubscribe {} from {}, and delete its {}", brief_endpoint(subscription),
                        text_at(subscription, "topic"), describe_backlog(deliveries_of(subscription))));
  }
  session.sns("Unsubscribe", json::object{{"SubscriptionArn", subscription.at("arn")}});
  arguments.json ? print_json(json::object{{"subscription", arguments.queue}})
                 : print_line("Unsubscribed " + arguments.queue);
}

}  // namespace sluice::remote
