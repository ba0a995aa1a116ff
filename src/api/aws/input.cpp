#include "sqs/input.h"

#include <algorithm>
#include <array>
#include <string>

#include "sqs/characters.h"
#include "sqs/errors.h"

namespace sluice::sqs {
namespace {

// Lists of names are matched against every message. SQS has a few dozen names in all.
constexpr std::size_t list_elements_max = 1000;

struct Member {
  std::string_view name;
  json::kind kind;
  json::kind elements = json::kind::null;  // Of a list or map. Objects have members of their own.
};

// A name has the same type in every action that takes it.
constexpr auto members = std::to_array<Member>({
    {"QueueUrl", json::kind::string},
    {"Id", json::kind::string},
    {"MessageBody", json::kind::string},
    {"ReceiptHandle", json::kind::string},
    {"Entries", json::kind::array, json::kind::object},
    {"MaxNumberOfMessages", json::kind::int64},
    {"WaitTimeSeconds", json::kind::int64},
    {"VisibilityTimeout", json::kind::int64},
    {"DelaySeconds", json::kind::int64},
    {"MessageGroupId", json::kind::string},
    {"MessageDeduplicationId", json::kind::string},
    {"MessageAttributes", json::kind::object, json::kind::object},
    {"MessageSystemAttributes", json::kind::object, json::kind::object},
    {"DataType", json::kind::string},
    {"StringValue", json::kind::string},
    {"BinaryValue", json::kind::string},
    {"StringListValues", json::kind::array, json::kind::string},
    {"BinaryListValues", json::kind::array, json::kind::string},
    {"AttributeNames", json::kind::array, json::kind::string},
    {"MessageAttributeNames", json::kind::array, json::kind::string},
    {"MessageSystemAttributeNames", json::kind::array, json::kind::string},
    {"ReceiveRequestAttemptId", json::kind::string},
    {"Attributes", json::kind::object, json::kind::string},
    {"QueueName", json::kind::string},
    {"QueueNamePrefix", json::kind::string},
    {"QueueOwnerAWSAccountId", json::kind::string},
    {"MaxResults", json::kind::int64},
    {"NextToken", json::kind::string},
    {"tags", json::kind::object, json::kind::string},
    {"Tags", json::kind::object, json::kind::string},
    {"TagKeys", json::kind::array, json::kind::string},
    {"Label", json::kind::string},
    {"AWSAccountIds", json::kind::array, json::kind::string},
    {"Actions", json::kind::array, json::kind::string},
    {"SourceArn", json::kind::string},
    {"DestinationArn", json::kind::string},
    {"MaxNumberOfMessagesPerSecond", json::kind::int64},
    {"TaskHandle", json::kind::string},
});

std::string_view kind_name(json::kind kind) { return kind == json::kind::int64 ? "integer" : json::to_string(kind); }

void check_element(const Member& member, const json::value& element) {
  if (element.kind() != member.elements) {
    throw Error(errors::malformed_input, "Each element of {} must be of type {}.", member.name,
                kind_name(member.elements));
  }
  if (element.is_object()) check_types(element.get_object());
}

void check_member(const Member& member, const json::value& value) {
  if (value.kind() != member.kind) {
    throw Error(errors::malformed_input, "{} must be of type {}.", member.name, kind_name(member.kind));
  }
  if (const json::array* list = value.if_array()) {
    if (member.elements == json::kind::string && list->size() > list_elements_max) {
      throw Error(errors::invalid_parameter_value, "{} may have at most {} elements.", member.name, list_elements_max);
    }
    for (const json::value& element : *list) check_element(member, element);
  } else if (const json::object* map = value.if_object()) {
    for (const auto& entry : *map) check_element(member, entry.value());
  }
}

const json::value* find_member(const json::object& input, std::string_view name) {
  const json::value* value = input.if_contains(name);
  return value && !value->is_null() ? value : nullptr;
}

}  // namespace

void check_types(const json::object& input) {
  for (const auto& entry : input) {
    const auto* member = std::ranges::find(members, std::string_view(entry.key()), &Member::name);
    if (member != members.end() && !entry.value().is_null()) check_member(*member, entry.value());
  }
}

json::kind kind_of_member(std::string_view name) {
  const auto* member = std::ranges::find(members, name, &Member::name);
  return member == members.end() ? json::kind::null : member->kind;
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

}  // namespace sluice::sqs
