#pragma once

#include <vector>

#include "cluster/lease.h"

// Who should own what. Every node works this out for itself from the same tables, so none has to lead.

namespace sluice::cluster {

// The members that want shards and all reach each other. Of those that do not, the worst connected is left out first,
// and the newest among equals.
std::vector<NodeId> eligible_members(const ClusterView& view);

// For each shard its owner to be, or 0 if no member is eligible. Counts differ by one at most, and no shard moves
// unless that requires it. Where there is a choice, neighbours go to different nodes, as a queue's partitions are on
// neighbouring shards.
std::vector<NodeId> plan_owners(const ClusterView& view);

}  // namespace sluice::cluster
