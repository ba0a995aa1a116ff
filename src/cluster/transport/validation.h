#pragma once

#include "catalog/catalog.h"
#include "schema/wire/calls.pb.h"

// Shards and the broker trust each other, and stop the process on a broken rule. These check the rules for whatever
// has crossed the network, so that one faulty node cannot bring down the others.

namespace sluice::cluster {

[[nodiscard]] bool is_well_formed(const pb::Command& command, const Catalog& catalog);
[[nodiscard]] bool is_answer_to(const pb::Command& command, const pb::Reply& reply);

}  // namespace sluice::cluster
