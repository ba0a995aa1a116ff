#include "api/oci/group_model.h"

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/text.h"
#include "model/filter.h"

namespace sluice::oci {
namespace {

// The CONSUMER_GROUPS capability uses different field names for the primary group.
struct GroupFieldNames {
  std::string_view display_name;
  std::string_view enabled;
  std::string_view filter;
  std::string_view dead_letter_deliveries;
};
constexpr GroupFieldNames names_in_details{"displayName", "isEnabled", "filter", "deadLetterQueueDeliveryCount"};
constexpr GroupFieldNames names_in_capability{"primaryConsumerGroupDisplayName", "isPrimaryConsumerGroupEnabled",
                                              "primaryConsumerGroupFilter",
                                              "primaryConsumerGroupDeadLetterQueueDeliveryCount"};

pb::ConsumerGroup& add_group(pb::QueueDefinition& queue, QueueId id, std::string_view name, Instant now) {
  pb::ConsumerGroup& group = *queue.add_groups();
  group.set_queue(id);
  group.mutable_oci()->set_display_name(std::string(name));
  group.mutable_oci()->set_parent(queue.id());
  group.mutable_oci()->set_created_at(to_millis(now));
  return group;
}

void read_filter(const Fields& details, std::string_view name, pb::ConsumerGroup& group) {
  const auto filter = details.text(name);
  if (!filter) return;
  if (is_primary(group) && !filter->empty()) throw details.invalid(name, "must be empty for the primary group");
  try {
    parse_filter(*filter);
  } catch (const FilterError& error) {
    throw details.invalid(name, error.what());
  }
  group.set_filter(std::string(*filter));
}

void read_group_fields(const Fields& details, const GroupFieldNames& names, const pb::QueueDefinition& queue,
                       pb::ConsumerGroup& group, Instant now) {
  pb::OciConsumerGroup& oci = *group.mutable_oci();
  if (const auto name = details.text(names.display_name, name_length_range)) oci.set_display_name(std::string(*name));
  if (const auto enabled = details.flag(names.enabled)) group.set_disabled(!*enabled);
  read_filter(details, names.filter, group);

  const json::value* count = details.members().if_contains(names.dead_letter_deliveries);
  if (count && *count == json::value(-1)) {
    group.clear_dead_letter_deliveries();
  } else if (const auto deliveries = details.number(names.dead_letter_deliveries, dead_letter_deliveries_range)) {
    group.set_dead_letter_deliveries(*deliveries);
  }

  for (const pb::ConsumerGroup& other : queue.groups()) {
    if (&other != &group && equal_ignoring_case(other.oci().display_name(), oci.display_name())) {
      throw Error(409, "Conflict",
                  fmt::format("The queue already has a consumer group named {}.", other.oci().display_name()));
    }
  }
  oci.set_modified_at(to_millis(now));
  oci.set_revision(oci.revision() + 1);
}

}  // namespace

void read_groups_capability(const Fields& capability, pb::QueueDefinition& queue, Instant now) {
  // All groups' copies of a message are stored atomically on one shard, and are unordered.
  if (queue.settings().fifo() || queue.settings().partitions() > 1) {
    throw capability.invalid("type", "cannot be CONSUMER_GROUPS on a FIFO queue, or one with several partitions");
  }
  if (queue.groups().empty()) add_group(queue, queue.id(), "Primary Consumer Group", now);
  queue.set_dead_letter_deliveries(queue.dead_letter_deliveries());  // Marks it as set, which creates the DLQs.
  read_group_fields(capability, names_in_capability, queue, *queue.mutable_groups(0), now);
}

void read_new_group(const Fields& details, pb::QueueDefinition& queue, QueueId id, Instant now) {
  const std::string_view name = details.required_text("displayName", name_length_range);
  if (queue.groups().empty()) throw details.invalid("queueId", "names a queue without the CONSUMER_GROUPS capability");
  if (queue.groups_size() >= groups_per_queue_max) {
    throw limit_exceeded(
        fmt::format("The queue already has {} consumer groups, which is the limit.", groups_per_queue_max));
  }
  read_group_update(details, queue, add_group(queue, id, name, now), now);
}

void read_group_update(const Fields& details, const pb::QueueDefinition& queue, pb::ConsumerGroup& group, Instant now) {
  read_group_fields(details, names_in_details, queue, group, now);
  read_tags(details, *group.mutable_oci()->mutable_freeform_tags(), *group.mutable_oci()->mutable_defined_tags());
}

bool is_primary(const pb::ConsumerGroup& group) { return group.queue() == group.oci().parent(); }

json::object describe_group_summary(const Ids& ids, const pb::ConsumerGroup& group, Lifecycle state) {
  const pb::OciConsumerGroup& oci = group.oci();
  json::object summary{
      {"id", ids.format_group(oci.parent(), group.queue())},
      {"displayName", oci.display_name()},
      {"queueId", ids.format(Resource::queue, oci.parent())},
      {"filter", group.filter()},
      {"timeCreated", to_rfc3339(from_millis(oci.created_at()))},
      {"timeUpdated", to_rfc3339(from_millis(oci.modified_at()))},
      {"lifecycleState", state_name(state)},
  };
  describe_tags(oci.freeform_tags(), oci.defined_tags(), summary);
  return summary;
}

json::object describe_group(const Ids& ids, const pb::ConsumerGroup& group, Lifecycle state) {
  json::object model = describe_group_summary(ids, group, state);
  if (group.has_dead_letter_deliveries()) model["deadLetterQueueDeliveryCount"] = group.dead_letter_deliveries();
  return model;
}

}  // namespace sluice::oci
