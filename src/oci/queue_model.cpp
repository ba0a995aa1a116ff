#include "oci/queue_model.h"

#include <map>
#include <optional>
#include <string_view>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "base/text.h"

namespace sluice::oci {
namespace {

constexpr std::string_view large_messages = "LARGE_MESSAGES";

std::optional<Fields> read_tag_object(const Fields& details, std::string_view name) {
  std::optional<Fields> tags = details.object(name);
  if (tags && json::serialize(tags->members()).size() > tags_bytes_max) {
    throw details.invalid(name, fmt::format("must take at most {} bytes as JSON", tags_bytes_max));
  }
  return tags;
}

void read_tags(const Fields& details, pb::OciQueue& oci) {
  if (const auto tags = read_tag_object(details, "freeformTags")) {
    for (const auto& [key, value] : tags->text_members()) (*oci.mutable_freeform_tags())[std::string(key)] = value;
  }
  if (const auto tags = read_tag_object(details, "definedTags")) {
    for (const auto& space : tags->members()) {
      if (!space.value().is_object()) throw tags->invalid(space.key(), "must be a JSON object");
    }
    oci.set_defined_tags(json::serialize(tags->members()));
  }
}

void read_capabilities(const Fields& details, pb::OciQueue& oci) {
  for (const Fields& capability : details.objects("capabilities")) {
    if (capability.required_text("type") != large_messages) {
      throw capability.invalid("type", fmt::format("must be {}, the only capability supported", large_messages));
    }
    oci.set_large_messages(true);
  }
}

void read_settings(const Fields& details, pb::Settings& settings) {
  settings.set_retention_seconds(
      details.number("retentionInSeconds", retention_range).value_or(default_retention_seconds));
  settings.set_visibility_seconds(
      details.number("visibilityInSeconds", queue_visibility_range).value_or(default_visibility_seconds));
  settings.set_wait_seconds(details.number("timeoutInSeconds", timeout_range).value_or(default_timeout_seconds));
  if (const auto percent = details.number("channelConsumptionLimit", channel_share_range)) {
    settings.set_channel_share_percent(*percent);
  }
  settings.set_scheduling(pb::Settings::RANDOM);
  settings.set_queue_bytes_max(queue_bytes_max);
}

}  // namespace

pb::QueueDefinition read_new_queue(const Fields& details) {
  pb::QueueDefinition queue;
  pb::OciQueue& oci = *queue.mutable_oci();
  oci.set_display_name(std::string(details.required_text("displayName", name_length_range)));
  oci.set_compartment_id(std::string(details.required_text("compartmentId", name_length_range)));
  oci.set_dead_letter_deliveries(
      details.number("deadLetterQueueDeliveryCount", dead_letter_deliveries_range).value_or(0));
  oci.set_encryption_key_id(std::string(details.text("customEncryptionKeyId", key_id_length_range).value_or("")));
  read_tags(details, oci);
  read_capabilities(details, oci);
  read_settings(details, *queue.mutable_settings());
  queue.mutable_settings()->set_message_bytes_max(oci.large_messages() ? large_message_bytes_max : message_bytes_max);
  return queue;
}

const std::string& display_name(const pb::QueueDefinition& queue) {
  return queue.oci().display_name().empty() ? queue.name() : queue.oci().display_name();
}

std::string compartment_of(const pb::QueueDefinition& queue, const Ids& ids) {
  return queue.oci().compartment_id().empty() ? ids.default_compartment() : queue.oci().compartment_id();
}

const char* state_name(Lifecycle state) { return state == Lifecycle::active ? "ACTIVE" : "DELETED"; }

json::object describe_queue_summary(const Call& call, const pb::QueueDefinition& queue, Lifecycle state) {
  const pb::OciQueue& oci = queue.oci();
  json::object summary{
      {"id", call.ids().format(Resource::queue, queue.id())},
      {"displayName", display_name(queue)},
      {"compartmentId", compartment_of(queue, call.ids())},
      {"timeCreated", to_rfc3339(from_millis(queue.created_at()))},
      {"timeUpdated", to_rfc3339(from_millis(queue.modified_at()))},
      {"lifecycleState", state_name(state)},
      {"messagesEndpoint", call.endpoint()},
      {"definedTags", json::parse(oci.defined_tags().empty() ? "{}" : oci.defined_tags())},
      {"systemTags", json::object()},
  };
  json::object& tags = summary["freeformTags"].emplace_object();
  for (const auto& [key, value] : std::map(oci.freeform_tags().begin(), oci.freeform_tags().end())) tags[key] = value;
  json::array& capabilities = summary["capabilities"].emplace_array();
  if (oci.large_messages()) capabilities.emplace_back(large_messages);
  if (!oci.encryption_key_id().empty()) {
    summary["lifecycleDetails"] = "customEncryptionKeyId is recorded, but messages are not encrypted with it.";
  }
  return summary;
}

json::object describe_queue(const Call& call, const pb::QueueDefinition& queue, Lifecycle state) {
  const pb::Settings& settings = queue.settings();
  json::object model = describe_queue_summary(call, queue, state);
  model["retentionInSeconds"] = settings.retention_seconds();
  model["visibilityInSeconds"] = settings.visibility_seconds();
  model["timeoutInSeconds"] = settings.wait_seconds();
  model["deadLetterQueueDeliveryCount"] = queue.oci().dead_letter_deliveries();
  model["channelConsumptionLimit"] =
      settings.has_channel_share_percent() ? settings.channel_share_percent() : channel_share_range.max;
  if (!queue.oci().encryption_key_id().empty()) model["customEncryptionKeyId"] = queue.oci().encryption_key_id();
  // A summary lists their names, and the whole model lists objects.
  for (json::value& capability : model["capabilities"].as_array()) capability = json::object{{"type", capability}};
  return model;
}

}  // namespace sluice::oci
