#pragma once

#include <vector>

#include "store/roster.h"

// Assigns shards to nodes. Every node computes the same result from the same tables, so there is no leader.

namespace sluice::cluster {

// The members that want shards and can all reach each other. Until that holds, the member with the most broken links is
// dropped, the newest first in a tie.
std::vector<NodeId> eligible_members(const ClusterView& view);

// Each shard's next owner, or 0 if no member is eligible. Shards move only to keep the nodes' counts within one of each
// other. Where possible, consecutive shards go to different nodes, since a queue's partitions are on such shards.
std::vector<NodeId> plan_owners(const ClusterView& view);

}  // namespace sluice::cluster
