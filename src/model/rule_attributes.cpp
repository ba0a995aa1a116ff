#include "sqs/channel_rules.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/loop.h"
#include "base/text.h"
#include "sqs/characters.h"
#include "sqs/errors.h"
#include "sqs/input.h"

namespace sluice::sqs {
namespace {

using pb::Rule;

struct RuleAttribute {
  std::string_view name;
  std::string_view wanted;
  std::optional<std::string> (*read)(const Rule&);
  bool (*write)(Rule&, std::string_view value);  // False if the value is bad.
  void (Rule::*clear)();
};

template <auto has, auto get>
std::optional<std::string> read_rule_field(const Rule& rule) {
  return (rule.*has)() ? std::optional(fmt::format("{}", (rule.*get)())) : std::nullopt;
}

template <class Number, auto set, Number high>
bool write_rule_count(Rule& rule, std::string_view value) {
  const Number number = parse_number<Number>(value).value_or(0);
  (rule.*set)(number);
  return number >= 1 && number <= high;
}

bool write_rule_rate(Rule& rule, std::string_view value) {
  const double rate = parse_number<double>(value).value_or(0);
  rule.set_receives_per_second_max(rate);
  return rate >= 0.001 && rate <= 1e6;
}

bool write_rule_paused(Rule& rule, std::string_view value) {
  rule.set_paused(equal_ignoring_case(value, "true"));
  return rule.paused() || equal_ignoring_case(value, "false");
}

constexpr auto rule_attributes = std::to_array<RuleAttribute>({
    {"Weight", "a whole number from 1 to 1000", read_rule_field<&Rule::has_weight, &Rule::weight>,
     write_rule_count<std::uint32_t, &Rule::set_weight, 1000>, &Rule::clear_weight},
    {"MaxInFlight", "a whole number from 1 to 1000000000",
     read_rule_field<&Rule::has_in_flight_max, &Rule::in_flight_max>,
     write_rule_count<std::uint32_t, &Rule::set_in_flight_max, 1'000'000'000>, &Rule::clear_in_flight_max},
    {"MaxReceivesPerSecond", "a number from 0.001 to 1000000",
     read_rule_field<&Rule::has_receives_per_second_max, &Rule::receives_per_second_max>, write_rule_rate,
     &Rule::clear_receives_per_second_max},
    {"MaxBytes", "a whole number from 1 to 2^50", read_rule_field<&Rule::has_bytes_max, &Rule::bytes_max>,
     write_rule_count<std::uint64_t, &Rule::set_bytes_max, 1ULL << 50>, &Rule::clear_bytes_max},
    {"Paused", "true or false", read_rule_field<&Rule::has_paused, &Rule::paused>, write_rule_paused,
     &Rule::clear_paused},
});

std::optional<std::string> read_figure(std::string_view name, const pb::Counts& counts) {
  if (name == "StoredBytes") return std::to_string(counts.bytes());
  if (name == "NumberOfChannels") return std::to_string(counts.channels());
  if (name == "RecentProcessingMillis") return fmt::format("{:.1f}", counts.processing_millis());
  if (name != "ApproximateAgeOfOldestMessage") return std::nullopt;
  const Millis age =
      counts.oldest_sent_at() == 0 ? Millis{0} : Loop::current().now() - from_millis(counts.oldest_sent_at());
  return std::to_string(std::chrono::floor<Seconds>(std::max(age, Millis{0})).count());
}

}  // namespace

bool is_rule_attribute(std::string_view name) {
  return std::ranges::count(rule_attributes, name, &RuleAttribute::name) != 0;
}

void write_rule(Rule& rule, const json::object& attributes) {
  for (const auto& given : attributes) {
    const std::string_view name = given.key();
    const std::string_view value = text_of(given.value());
    const auto* attribute = std::ranges::find(rule_attributes, name, &RuleAttribute::name);
    if (attribute == rule_attributes.end()) {
      throw Error(
          errors::invalid_attribute_name,
          "Unknown Attribute {}. A channel takes Weight, MaxInFlight, MaxReceivesPerSecond, MaxBytes and Paused.",
          excerpt(name));
    }
    if (value.empty()) {
      (rule.*attribute->clear)();
    } else if (!attribute->write(rule, value)) {
      throw Error(errors::invalid_attribute_value, "Invalid value '{}' for the parameter {}: it must be {}.",
                  excerpt(value), name, attribute->wanted);
    }
  }
}

Task<> set_channel_rule(const Call& call, const Address& address, const json::object& attributes) {
  std::function<void(CatalogEdit&)> change = [&](CatalogEdit& edit) {
    const QueueId queue = address.queue->id();
    if (!edit.catalog().find(queue)) throw to_error(pb::NO_SUCH_QUEUE);
    const std::optional<Rule> before = edit.catalog().rule(queue, address.selector);
    Rule rule = before.value_or(Rule{});
    write_rule(rule, attributes);
    if (!before && rule.ByteSizeLong() != 0 && edit.catalog().rule_count(queue) >= rules_per_queue_max) {
      throw Error(errors::over_limit,
                  "A queue has at most {} channel rules. One rule on a prefix covers any number of channels.",
                  rules_per_queue_max);
    }
    edit.set_rule(queue, address.selector, rule);
  };
  co_await call.broker.change_catalog(std::move(change));
}

json::object attributes_of_rule(const Rule& rule) {
  json::object attributes;
  for (const RuleAttribute& attribute : rule_attributes) {
    if (const auto value = attribute.read(rule)) attributes.emplace(attribute.name, *value);
  }
  return attributes;
}

json::array read_channel_attributes(const Call& call, const Address& address, const pb::Counts& counts,
                                    const json::array& names, json::object& found) {
  const Rule rule = call.broker.catalog().rule(address.queue->id(), address.selector).value_or(Rule{});
  json::array others(call.memory);
  for (const json::value& element : names) {
    const std::string_view name = text_of(element);
    const std::optional<std::string> figure = read_figure(name, counts);
    if (figure) found.emplace(name, *figure);
    bool known = figure.has_value();
    for (const RuleAttribute& attribute : rule_attributes) {
      known = known || (name == attribute.name && address.names_channels());
      if (name != attribute.name && name != "All") continue;
      if (const auto value = attribute.read(rule)) found.emplace(attribute.name, *value);
    }
    if (!known) others.push_back(element);
  }
  return others;
}

}  // namespace sluice::sqs
