#pragma once

#include <string>
#include <vector>

#include "admin/call.h"

// Hidden queues go by names under their owner's: orders:dead-letters, orders:group-7, orders:group-7:dead-letters.

namespace sluice::admin {

// Empty if its owner has been deleted.
std::string public_name(const Catalog& catalog, const Queue& queue);

// Null for a queue that is not a consumer group's.
const pb::ConsumerGroup* group_of(const Queue& parent, const Queue& queue);

// The queue, and after it every hidden one under it.
std::vector<QueuePtr> family_of(const Catalog& catalog, const QueuePtr& queue);

// The queues whose dead letters come to this one.
std::vector<QueuePtr> sources_of(const Catalog& catalog, const Queue& queue);

// The one that the path names. Throws unless it exists and the caller has the route's access to it.
QueuePtr resolve_queue(const Call& call);

}  // namespace sluice::admin
