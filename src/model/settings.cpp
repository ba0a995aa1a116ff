#include "sqs/settings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "sqs/characters.h"
#include "sqs/definition.h"
#include "sqs/limits.h"
#include "sqs/policy.h"
#include "sqs/redrive_policy.h"

namespace sluice::sqs {
namespace {

using Definition = pb::QueueDefinition;
using pb::Settings;
using Text = std::optional<std::string>;

constexpr std::uint64_t queue_bytes_limit = 1ULL << 50;  // Leaves room to take a percentage in 64 bits.
constexpr std::uint32_t retention_seconds_max = 1'209'600;
constexpr std::size_t kms_key_bytes_max = 2048;

constexpr std::string_view key_reuse = "KmsDataKeyReusePeriodSeconds";
constexpr std::string_view throughput_limit = "FifoThroughputLimit";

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

void apply_encryption(Definition& queue) {
  const std::string master_key = stored_attribute(queue, kms_key_attribute).value_or("");
  queue.mutable_settings()->set_master_key(master_key);
  queue.mutable_settings()->set_unencrypted(master_key.empty() &&
                                            stored_attribute(queue, managed_sse_attribute) == "false");
}

Text read_kms_key(const Definition& queue) { return stored_attribute(queue, kms_key_attribute); }

void write_kms_key(Definition& queue, const Assignment& given) {
  if (given.value.size() > kms_key_bytes_max) throw given.invalid("at most 2048 bytes");
  store_attribute(queue, kms_key_attribute, given.value);
  if (!given.value.empty()) store_attribute(queue, managed_sse_attribute, "false");
  apply_encryption(queue);
}

std::string key_reuse_period(const Definition& queue) { return stored_attribute(queue, key_reuse).value_or("300"); }

Text read_key_reuse(const Definition& queue) {
  return read_kms_key(queue) ? Text(key_reuse_period(queue)) : std::nullopt;
}

void write_key_reuse(Definition& queue, const Assignment& given) {
  store_attribute(queue, key_reuse, std::to_string(given.number(60, 86'400)));
}

Text read_managed_sse(const Definition& queue) {
  return stored_attribute(queue, managed_sse_attribute).value_or("true");
}

void write_managed_sse(Definition& queue, const Assignment& given) {
  store_attribute(queue, managed_sse_attribute, given.boolean() ? "true" : "false");
  if (given.boolean()) store_attribute(queue, kms_key_attribute, "");
  apply_encryption(queue);
}

void write_policy(Definition& queue, const Assignment& given) {
  const ErrorKind& too_long = queue.id() == 0 ? errors::invalid_parameter_value : errors::over_limit;
  store_attribute(queue, policy_attribute, given.value.empty() ? "" : normalize_policy(given.value, too_long));
}

constexpr Setting fifo_setting(std::string_view name, decltype(Setting::read) read, decltype(Setting::write) write) {
  return {.name = name, .read = read, .write = write, .fifo_only = true};
}

void write_fifo(Definition& /*queue*/, const Assignment& given) {
  if (!given.boolean()) throw given.invalid("true, as a queue's type is fixed when it is created");
}

Text read_content_deduplication(const Definition& queue) {
  return queue.settings().deduplicate_by_content() ? "true" : "false";
}

void write_content_deduplication(Definition& queue, const Assignment& given) {
  queue.mutable_settings()->set_deduplicate_by_content(given.boolean());
}

Text read_deduplication_scope(const Definition& queue) {
  return queue.settings().deduplicate_per_channel() ? "messageGroup" : "queue";
}

void write_deduplication_scope(Definition& queue, const Assignment& given) {
  queue.mutable_settings()->set_deduplicate_per_channel(given.either("queue", "messageGroup"));
}

// Only remembered, as no rate is limited.
Text read_throughput_limit(const Definition& queue) {
  return stored_attribute(queue, throughput_limit).value_or("perQueue");
}

void write_throughput_limit(Definition& queue, const Assignment& given) {
  store_attribute(queue, throughput_limit, given.either("perQueue", "perMessageGroupId") ? given.value : "");
}

constexpr auto settings_table = std::to_array<Setting>({
    number_setting<&Settings::visibility_seconds, &Settings::set_visibility_seconds, 0, visibility_seconds_max>(
        "VisibilityTimeout"),
    number_setting<&Settings::delay_seconds, &Settings::set_delay_seconds, 0, retention_seconds_max>("DelaySeconds"),
    number_setting<&Settings::message_bytes_max, &Settings::set_message_bytes_max, 1024, message_bytes_max>(
        "MaximumMessageSize"),
    number_setting<&Settings::retention_seconds, &Settings::set_retention_seconds, 60, retention_seconds_max>(
        "MessageRetentionPeriod"),
    number_setting<&Settings::wait_seconds, &Settings::set_wait_seconds, 0, wait_seconds_max>(
        "ReceiveMessageWaitTimeSeconds"),
    {kms_key_attribute, read_kms_key, write_kms_key},
    {key_reuse, read_key_reuse, write_key_reuse, key_reuse_period},
    {managed_sse_attribute, read_managed_sse, write_managed_sse},
    {policy_attribute, [](const Definition& queue) { return stored_attribute(queue, policy_attribute); }, write_policy},
    {redrive_policy, [](const Definition& queue) { return stored_attribute(queue, redrive_policy); },
     [](Definition& queue, const Assignment& given) { write_redrive_policy(given.options, given.value, queue); }},
    {redrive_allow_policy, [](const Definition& queue) { return stored_attribute(queue, redrive_allow_policy); },
     [](Definition& queue, const Assignment& given) { write_redrive_allow_policy(given.options, given.value, queue); }},

    fifo_setting(
        "FifoQueue", [](const Definition&) -> Text { return "true"; }, write_fifo),
    fifo_setting("ContentBasedDeduplication", read_content_deduplication, write_content_deduplication),
    fifo_setting("DeduplicationScope", read_deduplication_scope, write_deduplication_scope),
    fifo_setting(throughput_limit, read_throughput_limit, write_throughput_limit),

    optional_setting<&Settings::has_partitions, &Settings::partitions, &Settings::set_partitions,
                     &Settings::clear_partitions, partitions_max>("Partitions",
                                                                  [](const Definition&) -> std::string { return "1"; }),
    optional_setting<&Settings::has_short_poll_sample, &Settings::short_poll_sample, &Settings::set_short_poll_sample,
                     &Settings::clear_short_poll_sample, partitions_max>(
        "ShortPollSample", [](const Definition& queue) { return std::to_string((queue.shards_size() + 1) / 2); }),
    {"ChannelScheduling", read_scheduling, write_scheduling,
     [](const Definition& queue) -> std::string { return queue.settings().fifo() ? "" : "fair"; }},
    optional_setting<&Settings::has_queue_bytes_max, &Settings::queue_bytes_max, &Settings::set_queue_bytes_max,
                     &Settings::clear_queue_bytes_max, queue_bytes_limit>("MaxQueueBytes"),
    optional_setting<&Settings::has_channel_share_percent, &Settings::channel_share_percent,
                     &Settings::set_channel_share_percent, &Settings::clear_channel_share_percent, 100>(
        "ChannelConsumptionLimit"),
    optional_setting<&Settings::has_delay_seconds_max, &Settings::delay_seconds_max, &Settings::set_delay_seconds_max,
                     &Settings::clear_delay_seconds_max, retention_seconds_max>(
        "MaxDelaySeconds", [](const Definition&) { return std::to_string(default_delay_seconds_max); }),
});

}  // namespace

Error Assignment::invalid(std::string_view wanted) const {
  return {errors::invalid_attribute_value, "Invalid value '{}' for the parameter {}: it must be {}.", excerpt(value),
          name, wanted};
}

std::uint64_t Assignment::number(std::uint64_t low, std::uint64_t high) const {
  const auto parsed = parse_number<std::uint64_t>(value);
  if (!parsed || *parsed < low || *parsed > high) throw invalid(fmt::format("a whole number from {} to {}", low, high));
  return *parsed;
}

bool Assignment::boolean() const {
  const bool on = equal_ignoring_case(value, "true");
  if (!on && !equal_ignoring_case(value, "false")) throw invalid("true or false");
  return on;
}

bool Assignment::either(std::string_view off, std::string_view on) const {
  if (value != off && value != on) throw invalid(fmt::format("{} or {}", off, on));
  return value == on;
}

std::span<const Setting> all_settings() { return settings_table; }

void check_settings(const pb::QueueDefinition& queue) {
  const Settings& settings = queue.settings();
  if (queue.id() != 0 && std::cmp_not_equal(std::max(settings.partitions(), 1U), queue.shards_size())) {
    throw Error(errors::invalid_attribute_value, "Partitions is fixed when a queue is created. This one has {}.",
                queue.shards_size());
  }
  auto conflict = find_conflict(settings);
  if (settings.delay_seconds() > delay_seconds_max(settings)) {
    conflict = fmt::format("DelaySeconds cannot exceed MaxDelaySeconds, which is {}", delay_seconds_max(settings));
  } else if (stored_attribute(queue, throughput_limit) && !settings.deduplicate_per_channel()) {
    conflict = "a FifoThroughputLimit of perMessageGroupId needs a DeduplicationScope of messageGroup";
  }
  if (conflict) throw Error(errors::invalid_attribute_value, "The queue's attributes would conflict: {}.", *conflict);
}

}  // namespace sluice::sqs
