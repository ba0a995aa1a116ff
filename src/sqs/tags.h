#pragma once

#include "schema/catalog.pb.h"
#include "sqs/call.h"

namespace sluice::sqs {

// Adds or overwrites. Throws on a bad tag, or if the queue would have too many.
void write_tags(const json::object& tags, pb::QueueDefinition& definition);

bool has_tags(const pb::QueueDefinition& definition, const json::object& tags);

}  // namespace sluice::sqs
