#pragma once

#include <string_view>
#include <vector>

#include "catalog/catalog.h"

// Changes to topics and subscriptions, with the checks that need the catalog. SNS, the admin API and the config file
// all go through these. Each throws InvalidInput, of the kind over_limit at a limit on their number.

namespace sluice {

// In name order. Without those that have lapsed or are unsubscribed.
std::vector<QueuePtr> subscriptions_of(const Catalog& catalog, const Queue& topic, Instant now);

// The one with the same protocol and endpoint, or null. It may be pending or unsubscribed, but has not lapsed.
QueuePtr find_subscription(const Catalog& catalog, const Queue& topic, const pb::Subscription& like, Instant now);

// Each creates it if it has no id, and otherwise updates it.
QueueId put_topic(CatalogEdit& edit, pb::QueueDefinition topic);

// Its topic is committed. Creating one also deletes the topic's lapsed ones, and sets the expiry of a pending one.
QueueId put_subscription(CatalogEdit& edit, pb::QueueDefinition subscription);

}  // namespace sluice
