#pragma once

#include <string>

#include "catalog/catalog.h"
#include "model/queue_attributes.h"
#include "model/topics.h"

namespace sluice {

// A confirmed, raw subscription of the topic, which has its id. The endpoint is a URL, or a queue's name.
inline pb::QueueDefinition raw_subscription(const pb::QueueDefinition& topic, const std::string& endpoint) {
  const bool is_url = endpoint.starts_with("http:");
  pb::QueueDefinition subscription =
      default_subscription(topic, is_url ? pb::Subscription::HTTP : pb::Subscription::SQS,
                           is_url ? endpoint : queue_arn({}, endpoint), {})
          .definition;
  subscription.mutable_subscription()->set_state(pb::Subscription::CONFIRMED);
  store_attribute(subscription, raw_delivery_attribute, "true");
  return subscription;
}

}  // namespace sluice
