#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/master_keys.h"
#include "schema/stored/node_profile.pb.h"
#include "store/roster.h"

// Compares a node's settings with those of the members that were admitted before it.

namespace sluice::cluster {

// The members other than `self` that have been admitted, which is when a member records its profile.
std::vector<Member> admitted_members(const ClusterView& view, NodeId self);

// Why a node with this profile cannot serve beside these members, if it cannot.
std::optional<std::string> find_disagreement(const pb::NodeProfile& profile, const std::vector<Member>& members);

// The master keys that all of these members have. Nothing if there is no member to mind.
std::optional<Fingerprints> master_keys_of_all(const std::vector<Member>& members);

}  // namespace sluice::cluster
