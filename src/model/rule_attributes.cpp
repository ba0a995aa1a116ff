#include "model/rule_attributes.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/limits.h"

namespace sluice {
namespace {

using pb::Rule;

template <auto has, auto get>
std::optional<std::string> read_rule_field(const Rule& rule) {
  return (rule.*has)() ? std::optional(fmt::format("{}", (rule.*get)())) : std::nullopt;
}

template <auto set, std::uint64_t high, std::uint64_t low = 1>
void write_rule_count(Rule& rule, const Assignment& given) {
  (rule.*set)(given.number(low, high));
}

template <auto set>
void write_rule_rate(Rule& rule, const Assignment& given) {
  const double rate = parse_number<double>(given.value).value_or(0);
  if (!(rate >= 0.001 && rate <= 1e6)) throw given.invalid("a number from 0.001 to 1000000");  // Also if it is NaN.
  (rule.*set)(rate);
}

void write_paused(Rule& rule, const Assignment& given) { rule.set_paused(given.boolean()); }

constexpr auto rule_table = std::to_array<RuleAttribute>({
    {.name = "Weight",
     .codec = {read_rule_field<&Rule::has_weight, &Rule::weight>, write_rule_count<&Rule::set_weight, 1000>},
     .clear = &Rule::clear_weight,
     .help = "Its share of consumers' time, against 1 for others",
     .form = {5, "Weight"},
     .when_unset = "1",
     .summary = "weight {}"},
    {.name = "MaxInFlight",
     .codec = {read_rule_field<&Rule::has_in_flight_max, &Rule::in_flight_max>,
               write_rule_count<&Rule::set_in_flight_max, 1'000'000'000>},
     .clear = &Rule::clear_in_flight_max,
     .help = "Messages that consumers may hold at once",
     .form = {1, "Most in flight"},
     .summary = "≤ {} in flight"},
    {.name = "MaxReceivesPerSecond",
     .codec = {read_rule_field<&Rule::has_receives_per_second_max, &Rule::receives_per_second_max>,
               write_rule_rate<&Rule::set_receives_per_second_max>},
     .clear = &Rule::clear_receives_per_second_max,
     .help = "The pace of its deliveries",
     .form = {2, "Most receives/s"},
     .summary = "≤ {}/s"},
    {.name = "MaxBytes",
     .codec = {read_rule_field<&Rule::has_bytes_max, &Rule::bytes_max>,
               write_rule_count<&Rule::set_bytes_max, capacity_bytes_max>},
     .clear = &Rule::clear_bytes_max,
     .help = "Refuse sends beyond this backlog",
     .form = {4, "Most bytes"},
     .summary = "≤ {size}"},
    {.name = "Paused",
     .codec = {read_rule_field<&Rule::has_paused, &Rule::paused>, write_paused},
     .clear = &Rule::clear_paused,
     .help = "Deliver nothing",
     .form = {7, "Delivery", R"({"": "Running", "true": "Paused"})"}},
    {.name = "Priority",
     .codec = {read_rule_field<&Rule::has_priority, &Rule::priority>,
               write_rule_count<&Rule::set_priority, priority_max, 0>},
     .clear = &Rule::clear_priority,
     .help = "From 0 to 9. The highest among its siblings goes first",
     .form = {6, "Priority, 0 to 9"},
     .when_unset = "0",
     .summary = "priority {}",
     .level = 2},
    {.name = "MaxSendsPerSecond",
     .codec = {read_rule_field<&Rule::has_sends_per_second_max, &Rule::sends_per_second_max>,
               write_rule_rate<&Rule::set_sends_per_second_max>},
     .clear = &Rule::clear_sends_per_second_max,
     .help = "Refuse sends beyond this pace",
     .form = {3, "Most sends/s"},
     .summary = "≤ {} sends/s",
     .level = 2},
});

InvalidInput unknown_rule_attribute(std::string_view name) {
  std::string known(rule_table.front().name);
  for (const RuleAttribute& attribute : std::span(rule_table).subspan(1)) {
    known.append(&attribute == &rule_table.back() ? " and " : ", ").append(attribute.name);
  }
  return {InvalidInput::attribute_name, "Unknown Attribute {}. A channel takes {}.", excerpt(name), known};
}

}  // namespace

std::span<const RuleAttribute> all_rule_attributes() { return rule_table; }

bool is_rule_attribute(std::string_view name) {
  return std::ranges::count(rule_table, name, &RuleAttribute::name) != 0;
}

void write_rule(Rule& rule, const json::object& attributes) {
  for (const auto& member : attributes) {
    const Assignment given{member.key(), member.value().as_string()};
    const auto* attribute = std::ranges::find(rule_table, given.name, &RuleAttribute::name);
    if (attribute == rule_table.end()) throw unknown_rule_attribute(given.name);
    given.value.empty() ? (rule.*attribute->clear)() : attribute->codec.write(rule, given);
  }
}

json::object attributes_of_rule(const Rule& rule) {
  json::object attributes;
  for (const RuleAttribute& attribute : rule_table) {
    if (const auto value = attribute.codec.read(rule)) attributes.emplace(attribute.name, *value);
  }
  return attributes;
}

}  // namespace sluice
