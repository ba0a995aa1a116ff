#include "sqs/queue_attributes.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "base/text.h"
#include "sqs/address.h"
#include "sqs/characters.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/limits.h"

namespace sluice::sqs {
namespace {

using Definition = pb::QueueDefinition;
using pb::Settings;
using Text = std::optional<std::string>;

constexpr std::uint64_t queue_bytes_limit = 1ULL << 50;  // Leaves room to take a percentage in 64 bits.

struct Assignment {
  std::string_view name;
  std::string_view value;

  [[nodiscard]] Error invalid(std::string_view wanted) const {
    return {errors::invalid_attribute_value, "Invalid value '{}' for the parameter {}: it must be {}.", excerpt(value),
            name, wanted};
  }

  [[nodiscard]] std::uint64_t number(std::uint64_t low, std::uint64_t high) const {
    const auto parsed = parse_number<std::uint64_t>(value);
    if (!parsed || *parsed < low || *parsed > high)
      throw invalid(fmt::format("a whole number from {} to {}", low, high));
    return *parsed;
  }
};

struct Setting {
  std::string_view name;
  Text (*read)(const Definition&);  // Nothing while it is unset.
  void (*write)(Definition&, const Assignment&);
  std::string (*when_unset)(const Definition&) = nullptr;
};

template <auto get, auto set, std::uint64_t low, std::uint64_t high>
constexpr Setting number_setting(std::string_view name) {
  return {
      name, [](const Definition& queue) -> Text { return std::to_string((queue.settings().*get)()); },
      [](Definition& queue, const Assignment& given) { (queue.mutable_settings()->*set)(given.number(low, high)); }};
}

// One of our own, from 1 up. An empty value unsets it.
template <auto has, auto get, auto set, auto clear, std::uint64_t high>
constexpr Setting optional_setting(std::string_view name, decltype(Setting::when_unset) when_unset = nullptr) {
  return {name,
          [](const Definition& queue) -> Text {
            if (!(queue.settings().*has)()) return std::nullopt;
            return std::to_string((queue.settings().*get)());
          },
          [](Definition& queue, const Assignment& given) {
            if (given.value.empty()) return (queue.mutable_settings()->*clear)();
            (queue.mutable_settings()->*set)(given.number(1, high));
          },
          when_unset};
}

Text read_scheduling(const Definition& queue) {
  if (queue.settings().scheduling() == Settings::DEFAULT) return std::nullopt;
  return queue.settings().scheduling() == Settings::FAIR ? "fair" : "random";
}

Settings::Scheduling parse_scheduling(const Assignment& given) {
  if (given.value.empty()) return Settings::DEFAULT;
  if (given.value == "fair") return Settings::FAIR;
  if (given.value == "random") return Settings::RANDOM;
  throw given.invalid("fair or random");
}

void write_scheduling(Definition& queue, const Assignment& given) {
  queue.mutable_settings()->set_scheduling(parse_scheduling(given));
}

// Tools that compare attributes expect this one. It is only remembered.
constexpr const char* managed_sse = "SqsManagedSseEnabled";

Text read_managed_sse(const Definition& queue) {
  const auto found = queue.sqs().attributes().find(managed_sse);
  return found == queue.sqs().attributes().end() ? "true" : found->second;
}

void write_managed_sse(Definition& queue, const Assignment& given) {
  const bool enabled = equal_ignoring_case(given.value, "true");
  if (!enabled && !equal_ignoring_case(given.value, "false")) throw given.invalid("true or false");
  (*queue.mutable_sqs()->mutable_attributes())[managed_sse] = enabled ? "true" : "false";
}

constexpr auto settings_table = std::to_array<Setting>({
    number_setting<&Settings::visibility_seconds, &Settings::set_visibility_seconds, 0, visibility_seconds_max>(
        "VisibilityTimeout"),
    number_setting<&Settings::delay_seconds, &Settings::set_delay_seconds, 0, delay_seconds_max>("DelaySeconds"),
    number_setting<&Settings::message_bytes_max, &Settings::set_message_bytes_max, 1024, message_bytes_max>(
        "MaximumMessageSize"),
    number_setting<&Settings::retention_seconds, &Settings::set_retention_seconds, 60, 1'209'600>(
        "MessageRetentionPeriod"),
    number_setting<&Settings::wait_seconds, &Settings::set_wait_seconds, 0, wait_seconds_max>(
        "ReceiveMessageWaitTimeSeconds"),
    {managed_sse, read_managed_sse, write_managed_sse},

    optional_setting<&Settings::has_partitions, &Settings::partitions, &Settings::set_partitions,
                     &Settings::clear_partitions, partitions_max>("Partitions",
                                                                  [](const Definition&) -> std::string { return "1"; }),
    optional_setting<&Settings::has_short_poll_sample, &Settings::short_poll_sample, &Settings::set_short_poll_sample,
                     &Settings::clear_short_poll_sample, partitions_max>(
        "ShortPollSample", [](const Definition& queue) { return std::to_string((queue.shards_size() + 1) / 2); }),
    {"ChannelScheduling", read_scheduling, write_scheduling, [](const Definition&) -> std::string { return "fair"; }},
    optional_setting<&Settings::has_queue_bytes_max, &Settings::queue_bytes_max, &Settings::set_queue_bytes_max,
                     &Settings::clear_queue_bytes_max, queue_bytes_limit>("MaxQueueBytes"),
    optional_setting<&Settings::has_channel_share_percent, &Settings::channel_share_percent,
                     &Settings::set_channel_share_percent, &Settings::clear_channel_share_percent, 100>(
        "ChannelConsumptionLimit"),
});

Error unknown_attribute(std::string_view name) {
  return {errors::invalid_attribute_name, "Unknown Attribute {}.", excerpt(name)};
}

const Setting& find_setting(std::string_view name) {
  const auto* setting = std::ranges::find(settings_table, name, &Setting::name);
  if (setting == settings_table.end()) throw unknown_attribute(name);
  return *setting;
}

Text value_in_effect(const Setting& setting, const Definition& queue) {
  Text value = setting.read(queue);
  if (!value && setting.when_unset) return setting.when_unset(queue);
  return value;
}

json::object all_attributes(const Call& call, const Definition& queue, const pb::Counts& counts) {
  json::object all = call.new_object();
  all.emplace("QueueArn", queue_arn(call.options, queue.name()));
  all.emplace("ApproximateNumberOfMessages", std::to_string(counts.ready()));
  all.emplace("ApproximateNumberOfMessagesNotVisible", std::to_string(counts.in_flight()));
  all.emplace("ApproximateNumberOfMessagesDelayed", std::to_string(counts.delayed()));
  all.emplace("CreatedTimestamp", std::to_string(queue.created_at() / 1000));
  all.emplace("LastModifiedTimestamp", std::to_string(queue.modified_at() / 1000));
  for (const Setting& setting : settings_table) {
    if (const Text value = setting.read(queue)) all.emplace(setting.name, *value);
  }
  return all;
}

}  // namespace

pb::QueueDefinition default_definition(std::string_view name) {
  Definition definition;
  definition.set_name(std::string(name));
  Settings& settings = *definition.mutable_settings();
  settings.set_visibility_seconds(30);
  settings.set_retention_seconds(345'600);
  settings.set_message_bytes_max(message_bytes_max);
  return definition;
}

void write_attributes(const json::object& attributes, pb::QueueDefinition& definition) {
  for (const auto& attribute : attributes) {
    const Setting& setting = find_setting(attribute.key());
    setting.write(definition, {setting.name, text_of(attribute.value())});
  }
}

void check_settings(const pb::Settings& settings) {
  if (const auto conflict = find_conflict(settings)) {
    throw Error(errors::invalid_attribute_value, "The queue's attributes would conflict: {}.", *conflict);
  }
}

std::optional<std::string> find_differing_attribute(const json::object& attributes,
                                                    const pb::QueueDefinition& definition) {
  Definition wanted = definition;
  write_attributes(attributes, wanted);
  for (const Setting& setting : settings_table) {
    if (value_in_effect(setting, wanted) != value_in_effect(setting, definition)) return std::string(setting.name);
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
    } else if (std::ranges::count(settings_table, name, &Setting::name) == 0) {
      throw unknown_attribute(name);
    }
  }
  return chosen;
}

}  // namespace sluice::sqs
