#pragma once

#include <string>

#include "oci/call.h"
#include "schema/catalog.pb.h"

// Between a queue's definition and the API's models of it. A queue created through SQS has no OCI part, so it shows its
// SQS name and the default compartment.

namespace sluice::oci {

enum class Lifecycle { active, deleted };

// From CreateQueueDetails. The name is left for the caller to choose.
pb::QueueDefinition read_new_queue(const Fields& details);

const std::string& display_name(const pb::QueueDefinition& queue);
std::string compartment_of(const pb::QueueDefinition& queue, const Ids& ids);
const char* state_name(Lifecycle state);

json::object describe_queue_summary(const Call& call, const pb::QueueDefinition& queue, Lifecycle state);
json::object describe_queue(const Call& call, const pb::QueueDefinition& queue, Lifecycle state);

}  // namespace sluice::oci
