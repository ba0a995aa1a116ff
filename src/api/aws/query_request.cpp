#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "sqs/characters.h"
#include "sqs/form.h"
#include "sqs/input.h"
#include "sqs/query_protocol.h"

namespace sluice::sqs {
namespace {

// A list or map, which a form spells as numbered parameters.
struct Numbered {
  std::string_view parameter;
  std::string_view member;
  std::string_view key;  // Empty for a list.
};

constexpr auto numbered_parameters = std::to_array<Numbered>({
    {"Attribute", "Attributes", "Name"},
    {"MessageAttribute", "MessageAttributes", "Name"},
    {"MessageSystemAttribute", "MessageSystemAttributes", "Name"},
    {"Tag", "Tags", "Key"},
    {"AttributeName", "AttributeNames"},
    {"MessageAttributeName", "MessageAttributeNames"},
    {"MessageSystemAttributeName", "MessageSystemAttributeNames"},
    {"SendMessageBatchRequestEntry", "Entries"},
    {"DeleteMessageBatchRequestEntry", "Entries"},
    {"ChangeMessageVisibilityBatchRequestEntry", "Entries"},
    {"StringListValue", "StringListValues"},
    {"BinaryListValue", "BinaryListValues"},
    {"TagKey", "TagKeys"},
    {"AWSAccountId", "AWSAccountIds"},
    {"ActionName", "Actions"},
});

json::object to_input(json::object& fields);

json::value to_element(json::value& given) {
  if (given.is_object()) return to_input(given.get_object());
  return std::move(given);
}

// In the order of their numbers. Old clients leave the number off a lone element, and send an empty list as "".
std::vector<json::value*> numbered_elements(const Numbered& numbered, json::value& given) {
  if (given == "") return {};
  if (given.is_string() || given.get_object().contains(numbered.key)) return {&given};
  std::multimap<std::uint32_t, json::value*> by_number;
  for (auto& element : given.get_object()) {
    const auto number = parse_number<std::uint32_t>(element.key());
    if (!number) {
      throw Error(errors::malformed_input, "A number must follow {}, not '{}'.", numbered.parameter,
                  excerpt(element.key()));
    }
    by_number.emplace(*number, &element.value());
  }
  std::vector<json::value*> elements;
  for (const auto& [number, element] : by_number) elements.push_back(element);
  return elements;
}

json::value to_list(const Numbered& numbered, json::value& given) {
  json::array list(given.storage());
  for (json::value* element : numbered_elements(numbered, given)) list.push_back(to_element(*element));
  return list;
}

json::value to_map(const Numbered& numbered, json::value& given) {
  json::object map(given.storage());
  for (json::value* element : numbered_elements(numbered, given)) {
    const json::value* key = element->is_object() ? element->get_object().if_contains(numbered.key) : nullptr;
    if (!key || !key->is_string()) throw missing_parameter(fmt::format("{}.N.{}", numbered.parameter, numbered.key));
    json::value* value = element->get_object().if_contains("Value");
    if (!map.emplace(text_of(*key), value ? to_element(*value) : json::value("")).second) {
      throw invalid_parameter(numbered.parameter, text_of(*key), "It is repeated.");
    }
  }
  return map;
}

std::int64_t to_integer(std::string_view name, std::string_view text) {
  const auto number = parse_number<std::int64_t>(text);
  if (!number) throw Error(errors::malformed_input, "{} must be an integer, not '{}'.", name, excerpt(text));
  return *number;
}

json::object to_input(json::object& fields) {
  json::object input(fields.storage());
  for (auto& field : fields) {
    const std::string_view name = field.key();
    json::value& given = field.value();
    const auto* numbered = std::ranges::find(numbered_parameters, name, &Numbered::parameter);
    const json::kind kind = kind_of_member(name);
    if (numbered != numbered_parameters.end()) {
      input[numbered->member] = numbered->key.empty() ? to_list(*numbered, given) : to_map(*numbered, given);
    } else if (kind == json::kind::int64 && given.is_string()) {
      input[name] = to_integer(name, text_of(given));
    } else if (kind == json::kind::string || given != "") {
      input[name] = std::move(given);
    }
  }
  return input;
}

const Action& find_query_action(const http::Request& request, const json::object& form) {
  const json::value* given = form.if_contains("Action");
  if (!given || !given->is_string() || (request.method != "POST" && request.method != "GET")) {
    throw Error(errors::missing_action, "The request names no action.");
  }
  const std::string_view name = text_of(*given);
  if (request.path.size() > 1 && (name == "CreateQueue" || name == "ListQueues")) {
    throw Error(errors::invalid_action, "The action {} is not valid for this endpoint.", name);
  }
  return name == caller_identity_action.name ? caller_identity_action : find_action(name);
}

}  // namespace

ActionRequest parse_query_request(const http::Request& request, const json::storage_ptr& memory) {
  json::object form = parse_form(request, memory);
  const Action& action = find_query_action(request, form);
  json::object input = to_input(form);
  if (action.name == "CreateQueue" && input.contains("Tags")) {
    json::value tags = input.at("Tags");
    input["tags"] = std::move(tags);
  }
  return {action, std::move(input)};
}

}  // namespace sluice::sqs
