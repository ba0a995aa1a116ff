#pragma once

#include "oci/call.h"

namespace sluice::oci {

// The queue in an admin call's path. Throws unless it exists, and any if-match header holds its etag.
QueuePtr queue_to_change(const Call& call, const Catalog& catalog, Instant now);

// Throws if the server holds all the queues that it may.
void check_room_for_queue(const CatalogEdit& edit);

}  // namespace sluice::oci
