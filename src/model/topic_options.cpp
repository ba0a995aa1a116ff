#include "model/topic_options.h"

#include "model/queue_attributes.h"
#include "model/topics.h"

namespace sluice {

TopicOptions::TopicOptions(const pb::QueueDefinition& definition)
    : delivery_policy(DeliveryPolicy::parse(
          stored_attribute(definition, delivery_policy_attribute).value_or(""),
          definition.topic() ? DeliveryPolicy::Owner::topic : DeliveryPolicy::Owner::subscription)),
      signature_version(stored_attribute(definition, signature_version_attribute) == "2" ? 2 : 1),
      raw(stored_attribute(definition, raw_delivery_attribute) == "true") {
  if (const std::optional<std::string> text = stored_attribute(definition, filter_policy_attribute)) {
    const bool on_body = stored_attribute(definition, filter_scope_attribute) == "MessageBody";
    filter.emplace(*text, on_body ? FilterPolicy::Scope::body : FilterPolicy::Scope::attributes);
  }
}

}  // namespace sluice
