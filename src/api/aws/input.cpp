#include "api/aws/input.h"

#include <algorithm>
#include <string>

#include "api/aws/errors.h"
#include "model/characters.h"

namespace sluice::aws {
namespace {

// Limited because lists of attribute names are matched against every message. SQS has only a few dozen names.
constexpr std::size_t list_elements_max = 1000;

std::string_view kind_name(json::kind kind) { return kind == json::kind::int64 ? "integer" : json::to_string(kind); }

void check_element(const Service& service, const Member& member, const json::value& element) {
  if (element.kind() != member.elements) {
    throw Error(errors::malformed_input, "Each element of {} must be of type {}.", member.name,
                kind_name(member.elements));
  }
  if (element.is_object()) check_types(service, element.get_object());
}

void check_member(const Service& service, const Member& member, const json::value& value) {
  if (value.kind() != member.kind) {
    throw Error(errors::malformed_input, "{} must be of type {}.", member.name, kind_name(member.kind));
  }
  if (const json::array* list = value.if_array()) {
    if (member.elements == json::kind::string && list->size() > list_elements_max) {
      throw Error(errors::invalid_parameter_value, "{} may have at most {} elements.", member.name, list_elements_max);
    }
    for (const json::value& element : *list) check_element(service, member, element);
  } else if (const json::object* map = value.if_object()) {
    for (const auto& entry : *map) check_element(service, member, entry.value());
  }
}

const json::value* find_member(const json::object& input, std::string_view name) {
  const json::value* value = input.if_contains(name);
  return value && !value->is_null() ? value : nullptr;
}

}  // namespace

void check_types(const Service& service, const json::object& input) {
  for (const auto& entry : input) {
    const auto member = std::ranges::find(service.members, std::string_view(entry.key()), &Member::name);
    if (member != service.members.end() && !entry.value().is_null()) check_member(service, *member, entry.value());
  }
}

json::kind kind_of_member(const Service& service, std::string_view name) {
  const auto member = std::ranges::find(service.members, name, &Member::name);
  return member == service.members.end() ? json::kind::null : member->kind;
}

std::optional<std::string_view> optional_text(const json::object& input, std::string_view name) {
  const json::value* value = find_member(input, name);
  if (!value) return std::nullopt;
  return text_of(*value);
}

std::string_view required_text(const json::object& input, std::string_view name) {
  const std::string_view text = optional_text(input, name).value_or("");
  if (text.empty()) throw missing_parameter(name);
  return text;
}

std::optional<std::string_view> optional_token(const json::object& input, std::string_view name) {
  const auto token = optional_text(input, name);
  if (token && !is_token(*token)) {
    throw invalid_parameter(name, *token, "It must be 1 to 128 ASCII letters, digits or punctuation marks.");
  }
  return token;
}

std::optional<std::uint32_t> optional_number(const json::object& input, std::string_view name, std::uint32_t low,
                                             std::uint32_t high) {
  const json::value* value = find_member(input, name);
  if (!value) return std::nullopt;
  const std::int64_t number = value->as_int64();
  if (number < low || number > high) {
    throw invalid_parameter(name, std::to_string(number), fmt::format("It must be from {} to {}.", low, high));
  }
  return static_cast<std::uint32_t>(number);
}

std::optional<Seconds> optional_seconds(const json::object& input, std::string_view name, std::uint32_t high) {
  const auto number = optional_number(input, name, 0, high);
  if (!number) return std::nullopt;
  return Seconds(*number);
}

const json::array& list_member(const json::object& input, std::string_view name) {
  static const json::array none;
  const json::value* value = find_member(input, name);
  return value ? value->as_array() : none;
}

const json::array& required_list(const json::object& input, std::string_view name) {
  const json::array& list = list_member(input, name);
  if (list.empty()) throw missing_parameter(name);
  return list;
}

const json::object& map_member(const json::object& input, std::string_view name) {
  static const json::object none;
  const json::value* value = find_member(input, name);
  return value ? value->as_object() : none;
}

}  // namespace sluice::aws
