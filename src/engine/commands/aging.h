#pragma once

#include "engine/index/partition.h"
#include "schema/wire/calls.pb.h"

namespace sluice {

// One step of counting the messages, in any state, whose retention began at least this long ago.
void count_older(const Partition& partition, const pb::CountOlder& request, Instant now, pb::Reply& reply);

}  // namespace sluice
