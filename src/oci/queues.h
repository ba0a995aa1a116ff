#pragma once

#include "oci/call.h"

namespace sluice::oci {

// The queue in an admin call's path. Throws unless it exists, and any if-match header holds its etag.
QueuePtr queue_to_change(const Call& call, const Catalog& catalog, Instant now);

// What grants call a queue that exists or was lately deleted. Of any other it is empty, which only * matches.
std::string name_of_queue(const Catalog& catalog, QueueId id);

// Throws if the server holds all the queues that it may.
void check_room_for_queue(const CatalogEdit& edit);

}  // namespace sluice::oci
