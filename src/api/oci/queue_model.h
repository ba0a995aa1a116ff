#pragma once

#include <string>

#include "api/oci/call.h"
#include "api/oci/resource.h"
#include "schema/stored/catalog.pb.h"

// Converts between a queue's definition and the API's JSON models. A queue created through SQS starts with no OCI
// fields, so it shows its SQS name and the default compartment.

namespace sluice::oci {

// From CreateQueueDetails. The name is left for the caller to choose.
pb::QueueDefinition read_new_queue(const Fields& details, QueueId id, Instant now);

// Changes only the fields that are present in UpdateQueueDetails.
void read_queue_update(const Fields& details, pb::QueueDefinition& queue, Instant now);

const std::string& display_name(const pb::QueueDefinition& queue);
std::string compartment_of(const pb::QueueDefinition& queue, const Ids& ids);

json::object describe_queue_summary(const Call& call, const pb::QueueDefinition& queue, Lifecycle state);
json::object describe_queue(const Call& call, const pb::QueueDefinition& queue, Lifecycle state);

}  // namespace sluice::oci
