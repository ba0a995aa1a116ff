#include "api/oci/queue_model.h"

#include <optional>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/oci/group_model.h"
#include "base/text.h"

namespace sluice::oci {
namespace {

constexpr std::string_view large_messages = "LARGE_MESSAGES";
constexpr std::string_view consumer_groups = "CONSUMER_GROUPS";

void read_capabilities(const Fields& details, pb::QueueDefinition& queue, Instant now) {
  if (!details.has("capabilities")) return;
  bool large = false;
  bool grouped = false;
  for (const Fields& capability : details.objects("capabilities")) {
    const std::string_view type = capability.required_text("type");
    if (type == large_messages) {
      large = true;
    } else if (type == consumer_groups) {
      grouped = true;
      read_groups_capability(capability, queue, now);
    } else {
      throw capability.invalid("type", fmt::format("must be {} or {}", consumer_groups, large_messages));
    }
  }
  if (!grouped && !queue.groups().empty()) {
    throw details.invalid("capabilities", fmt::format("must still have {}, which cannot be removed", consumer_groups));
  }
  if (large == queue.oci().large_messages()) return;
  queue.mutable_oci()->set_large_messages(large);
  queue.mutable_settings()->set_message_bytes_max(large ? large_message_bytes_max : message_bytes_max);
}

void read_settings(const Fields& details, pb::Settings& settings) {
  if (const auto seconds = details.number("visibilityInSeconds", queue_visibility_range)) {
    settings.set_visibility_seconds(*seconds);
  }
  if (const auto seconds = details.number("timeoutInSeconds", timeout_range)) settings.set_wait_seconds(*seconds);
  const auto percent = details.number("channelConsumptionLimit", channel_share_range);
  if (!percent) return;
  if (settings.has_queue_bytes_max()) {
    settings.set_channel_share_percent(*percent);
  } else if (percent != channel_share_range.max) {
    throw details.invalid("channelConsumptionLimit", "is a share of MaxQueueBytes, which this SQS queue has not set");
  }
}

void read_changeable_fields(const Fields& details, pb::QueueDefinition& queue, Instant now) {
  pb::OciQueue& oci = *queue.mutable_oci();
  if (const auto name = details.text("displayName", name_length_range)) oci.set_display_name(std::string(*name));
  if (const auto key = details.text("customEncryptionKeyId", key_id_length_range)) {
    oci.set_encryption_key_id(std::string(*key));
    queue.mutable_settings()->set_master_key(std::string(*key));
    if (!key->empty()) queue.mutable_settings()->set_unencrypted(false);
  }
  if (const auto count = details.number("deadLetterQueueDeliveryCount", dead_letter_deliveries_range)) {
    queue.set_dead_letter_deliveries(*count);
  }
  read_tags(details, *oci.mutable_freeform_tags(), *oci.mutable_defined_tags());
  read_capabilities(details, queue, now);
  read_settings(details, *queue.mutable_settings());
}

// Explains any settings that are stored but have no effect.
std::string lifecycle_details(const Call& call, const pb::QueueDefinition& queue) {
  std::vector<std::string_view> notes;
  if (!queue.oci().encryption_key_id().empty() && !call.broker().encrypts()) {
    notes.emplace_back(
        "customEncryptionKeyId is recorded, but messages are not encrypted: the server has no master key.");
  }
  if (dead_letters_elsewhere(queue)) {
    notes.emplace_back("An SQS RedrivePolicy overrides deadLetterQueueDeliveryCount for the primary consumer group.");
  }
  return fmt::to_string(fmt::join(notes, " "));
}

}  // namespace

pb::QueueDefinition read_new_queue(const Fields& details, QueueId id, Instant now) {
  pb::QueueDefinition queue;
  queue.set_id(id);
  queue.set_dead_letter_deliveries(0);
  queue.mutable_oci()->set_display_name(std::string(details.required_text("displayName", name_length_range)));
  queue.mutable_oci()->set_compartment_id(std::string(details.required_text("compartmentId", name_length_range)));

  pb::Settings& settings = *queue.mutable_settings();
  settings.set_retention_seconds(
      details.number("retentionInSeconds", retention_range).value_or(default_retention_seconds));
  settings.set_visibility_seconds(default_visibility_seconds);
  settings.set_wait_seconds(default_timeout_seconds);
  settings.set_message_bytes_max(message_bytes_max);
  settings.set_scheduling(pb::Settings::RANDOM);
  settings.set_queue_bytes_max(queue_bytes_max);
  read_changeable_fields(details, queue, now);
  return queue;
}

void read_queue_update(const Fields& details, pb::QueueDefinition& queue, Instant now) {
  if (details.has("retentionInSeconds") &&
      details.members().at("retentionInSeconds") != json::value(queue.settings().retention_seconds())) {
    throw details.invalid("retentionInSeconds", "is fixed when a queue is created");
  }
  read_changeable_fields(details, queue, now);
}

const std::string& display_name(const pb::QueueDefinition& queue) {
  return queue.oci().display_name().empty() ? queue.name() : queue.oci().display_name();
}

std::string compartment_of(const pb::QueueDefinition& queue, const Ids& ids) {
  return queue.oci().compartment_id().empty() ? ids.default_compartment() : queue.oci().compartment_id();
}

json::object describe_queue_summary(const Call& call, const pb::QueueDefinition& queue, Lifecycle state) {
  json::object summary{
      {"id", call.ids().format(Resource::queue, queue.id())},
      {"displayName", display_name(queue)},
      {"compartmentId", compartment_of(queue, call.ids())},
      {"timeCreated", to_rfc3339(from_millis(queue.created_at()))},
      {"timeUpdated", to_rfc3339(from_millis(queue.modified_at()))},
      {"lifecycleState", state_name(state)},
      {"messagesEndpoint", call.endpoint()},
  };
  describe_tags(queue.oci().freeform_tags(), queue.oci().defined_tags(), summary);
  json::array& capabilities = summary["capabilities"].emplace_array();
  if (!queue.groups().empty()) capabilities.emplace_back(consumer_groups);
  if (queue.oci().large_messages()) capabilities.emplace_back(large_messages);
  if (const std::string details = lifecycle_details(call, queue); !details.empty())
    summary["lifecycleDetails"] = details;
  return summary;
}

json::object describe_queue(const Call& call, const pb::QueueDefinition& queue, Lifecycle state) {
  const pb::Settings& settings = queue.settings();
  json::object model = describe_queue_summary(call, queue, state);
  model["retentionInSeconds"] = settings.retention_seconds();
  model["visibilityInSeconds"] = settings.visibility_seconds();
  model["timeoutInSeconds"] = settings.wait_seconds();
  model["deadLetterQueueDeliveryCount"] = queue.dead_letter_deliveries();
  model["channelConsumptionLimit"] =
      settings.has_channel_share_percent() ? settings.channel_share_percent() : channel_share_range.max;
  if (!queue.oci().encryption_key_id().empty()) model["customEncryptionKeyId"] = queue.oci().encryption_key_id();
  // QueueSummary lists capabilities as strings, but Queue lists them as objects.
  for (json::value& capability : model["capabilities"].as_array()) capability = json::object{{"type", capability}};
  return model;
}

}  // namespace sluice::oci
