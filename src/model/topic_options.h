#pragma once

#include <cstdint>
#include <optional>

#include "model/delivery_policy.h"
#include "model/filter_policy.h"
#include "schema/stored/catalog.pb.h"

namespace sluice {

// The attributes of a topic or a subscription that publishing and delivery obey, parsed.
struct TopicOptions {
  // Throws InvalidInput if one is malformed.
  explicit TopicOptions(const pb::QueueDefinition& definition);

  DeliveryPolicy delivery_policy;
  std::uint32_t signature_version;     // Of a topic.
  bool raw;                            // Of a subscription.
  std::optional<FilterPolicy> filter;  // Of a subscription.
};

}  // namespace sluice
