#pragma once

#include <string>

#include "oci/call.h"
#include "oci/resource.h"
#include "schema/catalog.pb.h"

// Between a queue's definition and the API's models of it. A queue created through SQS starts with no OCI part, so it
// shows its SQS name and the default compartment.

namespace sluice::oci {

// From CreateQueueDetails. The name is left for the caller to choose.
pb::QueueDefinition read_new_queue(const Fields& details, QueueId id, Instant now);

// Changes what UpdateQueueDetails has, and nothing else.
void read_queue_update(const Fields& details, pb::QueueDefinition& queue, Instant now);

const std::string& display_name(const pb::QueueDefinition& queue);
std::string compartment_of(const pb::QueueDefinition& queue, const Ids& ids);

json::object describe_queue_summary(const Call& call, const pb::QueueDefinition& queue, Lifecycle state);
json::object describe_queue(const Call& call, const pb::QueueDefinition& queue, Lifecycle state);

}  // namespace sluice::oci
