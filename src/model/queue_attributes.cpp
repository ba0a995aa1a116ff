#include "sqs/queue_attributes.h"

#include <string_view>

#include "base/text.h"
#include "sqs/address.h"
#include "sqs/channel_rules.h"
#include "sqs/characters.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/limits.h"
#include "sqs/policy.h"
#include "sqs/settings.h"

namespace sluice::sqs {
namespace {

bool applies_to(const Setting& setting, const pb::QueueDefinition& queue) {
  return !setting.fifo_only || queue.settings().fifo();
}

const Setting& find_setting(std::string_view name, const pb::QueueDefinition& queue) {
  for (const Setting& setting : all_settings()) {
    if (setting.name == name && applies_to(setting, queue)) return setting;
  }
  const std::string_view hint = is_rule_attribute(name) ? " It is a channel's: use the URL of <queue>~<channel>." : "";
  throw Error(errors::invalid_attribute_name, "Unknown Attribute {}.{}", excerpt(name), hint);
}

std::optional<std::string> value_in_effect(const Setting& setting, const pb::QueueDefinition& queue) {
  auto value = setting.read(queue);
  if (!value && setting.when_unset) return setting.when_unset(queue);
  return value;
}

bool differs(const Setting& setting, const pb::QueueDefinition& left_queue, const pb::QueueDefinition& right_queue) {
  const auto left = value_in_effect(setting, left_queue);
  const auto right = value_in_effect(setting, right_queue);
  return setting.name == policy_attribute && left && right ? policies_differ(*left, *right) : left != right;
}

void check_one_kind_of_encryption(const json::object& attributes) {
  const auto given = [&](std::string_view name) { return optional_text(attributes, name).value_or(""); };
  if (!given(kms_key_attribute).empty() && equal_ignoring_case(given(managed_sse_attribute), "true")) {
    throw Error(errors::invalid_attribute_name, "You can use one type of server-side encryption at a time: {} or {}.",
                kms_key_attribute, managed_sse_attribute);
  }
}

json::object all_attributes(const Call& call, const pb::QueueDefinition& queue, const pb::Counts& counts) {
  json::object all = call.new_object();
  all.emplace("QueueArn", queue_arn(call.options, queue.name()));
  all.emplace("ApproximateNumberOfMessages", std::to_string(counts.ready()));
  all.emplace("ApproximateNumberOfMessagesNotVisible", std::to_string(counts.in_flight()));
  all.emplace("ApproximateNumberOfMessagesDelayed", std::to_string(counts.delayed()));
  all.emplace("CreatedTimestamp", std::to_string(queue.created_at() / 1000));
  all.emplace("LastModifiedTimestamp", std::to_string(queue.modified_at() / 1000));
  for (const Setting& setting : all_settings()) {
    if (const auto value = setting.read(queue); value && applies_to(setting, queue)) all.emplace(setting.name, *value);
  }
  return all;
}

}  // namespace

pb::QueueDefinition default_definition(std::string_view name) {
  pb::QueueDefinition definition;
  definition.set_name(std::string(name));
  pb::Settings& settings = *definition.mutable_settings();
  settings.set_fifo(is_fifo_name(name));
  settings.set_visibility_seconds(30);
  settings.set_retention_seconds(345'600);
  settings.set_message_bytes_max(message_bytes_max);
  return definition;
}

void write_attributes(const Options& options, const json::object& attributes, pb::QueueDefinition& definition) {
  check_one_kind_of_encryption(attributes);
  for (const auto& attribute : attributes) {
    const Setting& setting = find_setting(attribute.key(), definition);
    setting.write(definition, {options, setting.name, text_of(attribute.value())});
  }
}

std::optional<std::string> find_differing_attribute(const Options& options, const json::object& attributes,
                                                    const pb::QueueDefinition& definition) {
  pb::QueueDefinition wanted = definition;
  write_attributes(options, attributes, wanted);
  for (const Setting& setting : all_settings()) {
    if (attributes.contains(setting.name) && differs(setting, wanted, definition)) return std::string(setting.name);
  }
  return std::nullopt;
}

json::object read_attributes(const Call& call, const json::array& names, const pb::QueueDefinition& definition,
                             const pb::Counts& counts) {
  const json::object all = all_attributes(call, definition, counts);
  json::object chosen = call.new_object();
  for (const json::value& element : names) {
    const std::string_view name = text_of(element);
    if (name == "All") {
      for (const auto& attribute : all) chosen.emplace(attribute.key(), attribute.value());
    } else if (const json::value* value = all.if_contains(name)) {
      chosen.emplace(name, *value);
    } else {
      find_setting(name, definition);
    }
  }
  return chosen;
}

}  // namespace sluice::sqs
