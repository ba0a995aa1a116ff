#include "model/policy_condition.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include <absl/time/time.h>
#include <arpa/inet.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include "base/text.h"

namespace sluice {
namespace {

using KeyValue = std::optional<std::string>;  // A condition key's value, or nullopt if the request has none.

KeyValue unless_empty(std::string_view text) { return text.empty() ? KeyValue() : KeyValue(text); }
KeyValue never_present(const RequestContext& /*request*/) { return std::nullopt; }

struct ConditionKey {
  std::string_view name;
  KeyValue (*read)(const RequestContext&);
};

constexpr auto condition_keys = std::to_array<ConditionKey>({
    {"aws:SourceIp", [](const RequestContext& request) { return unless_empty(request.address); }},
    {"aws:SecureTransport", [](const RequestContext& request) { return KeyValue(request.secure ? "true" : "false"); }},
    {"aws:CurrentTime", [](const RequestContext& request) { return KeyValue(to_rfc3339(request.now)); }},
    {"aws:EpochTime",
     [](const RequestContext& request) { return KeyValue(std::to_string(to_millis(request.now) / 1000)); }},
    {"aws:PrincipalArn", [](const RequestContext& request) { return unless_empty(request.arn); }},
    {"aws:PrincipalAccount", [](const RequestContext& request) { return unless_empty(request.account); }},
    {"aws:username", [](const RequestContext& request) { return unless_empty(request.key_id); }},
    {"aws:userid", [](const RequestContext& request) { return unless_empty(request.key_id); }},
    {"aws:PrincipalIsAWSService",
     [](const RequestContext& request) { return request.arn.empty() ? KeyValue() : "false"; }},
    // AWS sets these only for calls from its own services, which never call Sluice.
    {"aws:SourceArn", never_present},
    {"aws:SourceAccount", never_present},
    {"aws:SourceOwner", never_present},
});

// Compares a condition key's value in the request with one of the values in the policy.
using Test = std::function<bool(const std::string& found)>;

std::invalid_argument wrong_value(const std::string& value, std::string_view kind) {
  return std::invalid_argument(fmt::format("the condition's value {} is not {}", value, kind));
}

Test equals(const std::string& value) {
  return [value](const std::string& found) { return found == value; };
}

Test equals_in_any_case(const std::string& value) {
  return [value](const std::string& found) { return equal_ignoring_case(found, value); };
}

Test like(const std::string& value) {
  return [value](const std::string& found) { return fits_pattern(value, found); };
}

Test is_truth(const std::string& value) {
  if (!equal_ignoring_case(value, "true") && !equal_ignoring_case(value, "false")) {
    throw wrong_value(value, "true or false");
  }
  return equals_in_any_case(value);
}

// Returns 4 bytes for IPv4, 16 for IPv6, or none if the address is invalid.
std::string address_bytes(const std::string& text) {
  const bool ipv6 = text.find(':') != std::string::npos;
  std::string bytes(ipv6 ? 16 : 4, '\0');
  return inet_pton(ipv6 ? AF_INET6 : AF_INET, text.c_str(), bytes.data()) == 1 ? bytes : "";
}

Test within_network(const std::string& value) {
  std::string_view length = value;
  const std::string network = address_bytes(std::string(take_piece(length, '/')));
  const auto bits = length.empty() ? 8 * network.size() : parse_number<std::size_t>(length).value_or(SIZE_MAX);
  if (network.empty() || bits > 8 * network.size()) throw wrong_value(value, "an address or a CIDR block");
  return [network, bits](const std::string& found) {
    const std::string address = address_bytes(found);
    if (address.size() != network.size() || address.compare(0, bits / 8, network, 0, bits / 8) != 0) return false;
    return bits % 8 == 0 || static_cast<unsigned char>(address[bits / 8] ^ network[bits / 8]) >> (8 - bits % 8) == 0;
  };
}

// A number, or a time as seconds since the epoch.
std::optional<double> magnitude(const std::string& text) {
  if (const auto number = parse_number<double>(text)) return number;
  for (const char* format : {absl::RFC3339_full, "%Y-%m-%d"}) {
    absl::Time time;
    if (absl::ParseTime(format, text, &time, nullptr)) return static_cast<double>(absl::ToUnixSeconds(time));
  }
  return std::nullopt;
}

template <class Compare>
Test compares(const std::string& value) {
  const std::optional<double> bound = magnitude(value);
  if (!bound) throw wrong_value(value, "a number or a date");
  return [bound = *bound](const std::string& found) {
    const std::optional<double> actual = magnitude(found);
    return actual && Compare()(*actual, bound);
  };
}

struct Operator {
  std::string_view name;
  std::string_view opposite;
  Test (*make_test)(const std::string& value);
};

constexpr auto operators = std::to_array<Operator>({
    {"StringEquals", "StringNotEquals", equals},
    {"StringEqualsIgnoreCase", "StringNotEqualsIgnoreCase", equals_in_any_case},
    {"StringLike", "StringNotLike", like},
    {"ArnEquals", "ArnNotEquals", like},
    {"ArnLike", "ArnNotLike", like},
    {"IpAddress", "NotIpAddress", within_network},
    {"Bool", "", is_truth},
    {"Null", "", is_truth},
    {"DateEquals", "DateNotEquals", compares<std::equal_to<>>},
    {"DateLessThan", "", compares<std::less<>>},
    {"DateLessThanEquals", "", compares<std::less_equal<>>},
    {"DateGreaterThan", "", compares<std::greater<>>},
    {"DateGreaterThanEquals", "", compares<std::greater_equal<>>},
    {"NumericEquals", "NumericNotEquals", compares<std::equal_to<>>},
    {"NumericLessThan", "", compares<std::less<>>},
    {"NumericLessThanEquals", "", compares<std::less_equal<>>},
    {"NumericGreaterThan", "", compares<std::greater<>>},
    {"NumericGreaterThanEquals", "", compares<std::greater_equal<>>},
});

Condition read_condition(std::string_view spelling, std::string_view key_name, const boost::json::value& values) {
  std::string_view name = spelling;
  const bool for_all = name.starts_with("ForAllValues:");
  const bool for_any = name.starts_with("ForAnyValue:");
  if (for_all || for_any) take_piece(name, ':');
  const bool if_exists = name.ends_with("IfExists");
  if (if_exists) name.remove_suffix(std::string_view("IfExists").size());

  const auto* known =
      std::ranges::find_if(operators, [&](auto one) { return one.name == name || one.opposite == name; });
  if (known == operators.end() || name.empty()) {
    throw std::invalid_argument(fmt::format("the server cannot evaluate the condition operator {}", spelling));
  }
  const auto* key =
      std::ranges::find_if(condition_keys, [&](auto one) { return equal_ignoring_case(one.name, key_name); });
  if (key == condition_keys.end()) {
    throw std::invalid_argument(fmt::format("the server cannot evaluate the condition key {}", key_name));
  }
  std::vector<Test> tests;
  for (const std::string& value : read_values(values, key_name)) tests.push_back(known->make_test(value));

  const bool negated = name == known->opposite;
  const bool holds_if_absent = if_exists || for_all || (negated && !for_any);
  return [=, read = key->read, tests_absence = name == "Null"](const RequestContext& request) {
    KeyValue found = read(request);
    if (tests_absence) found = found ? "false" : "true";
    if (!found) return holds_if_absent;
    return std::ranges::any_of(tests, [&](const Test& test) { return test(*found); }) != negated;
  };
}

}  // namespace

std::vector<Condition> read_conditions(const boost::json::value& block) {
  const auto members = [](const boost::json::value& value) -> const boost::json::object& {
    if (!value.is_object()) throw std::invalid_argument("a Condition must map operators to keys, and keys to values");
    return value.get_object();
  };
  std::vector<Condition> conditions;
  for (const auto& operation : members(block)) {
    for (const auto& key : members(operation.value())) {
      conditions.push_back(read_condition(operation.key(), key.key(), key.value()));
    }
  }
  return conditions;
}

std::vector<std::string> read_values(const boost::json::value& given, std::string_view name) {
  std::vector<std::string> values;
  for (const boost::json::value& value : given.is_array() ? given.get_array() : boost::json::array(1, given)) {
    if (value.is_structured() || value.is_null()) {
      throw std::invalid_argument(fmt::format("{} must be a string or a list of strings", name));
    }
    const std::string& text =
        values.emplace_back(value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value));
    if (text.find("${") != std::string::npos || text.find('\0') != std::string::npos) {
      throw std::invalid_argument(fmt::format("the server cannot evaluate a policy variable or a NUL, as in {}", name));
    }
  }
  return values;
}

bool fits_pattern(const std::string& pattern, std::string_view text) {
  // fnmatch would read '[' as a character class. No text that we match contains one, so such a pattern never matches.
  return pattern.find('[') == std::string::npos &&
         fnmatch(pattern.c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace sluice
