#pragma once

#include "api/oci/call.h"
#include "api/oci/resource.h"
#include "schema/stored/catalog.pb.h"

// Converts between the consumer groups in a queue's definition and the API's JSON models.

namespace sluice::oci {

// Turns groups on if they are off, and changes the primary one as the capability's fields say.
void read_groups_capability(const Fields& capability, pb::QueueDefinition& queue, Instant now);

// From CreateConsumerGroupDetails.
void read_new_group(const Fields& details, pb::QueueDefinition& queue, QueueId id, Instant now);

// From UpdateConsumerGroupDetails. `group` is one of the queue's.
void read_group_update(const Fields& details, const pb::QueueDefinition& queue, pb::ConsumerGroup& group, Instant now);

bool is_primary(const pb::ConsumerGroup& group);

json::object describe_group_summary(const Ids& ids, const pb::ConsumerGroup& group, Lifecycle state);
json::object describe_group(const Ids& ids, const pb::ConsumerGroup& group, Lifecycle state);

}  // namespace sluice::oci
