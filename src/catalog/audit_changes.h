#pragma once

#include <cstddef>
#include <vector>

#include "catalog/catalog.h"
#include "schema/stored/audit.pb.h"

namespace sluice {

// Enough for a whole policy, before and after.
constexpr std::size_t audit_value_bytes_max = 8 << 10;
constexpr std::size_t audit_changes_bytes_max = 20 << 10;

// What the edit does to queues, consumer groups, topics, subscriptions, rules and keys, found by comparing it with the
// catalog. So no front end has to say what it changed, and a step that changes nothing has no entry. None if the edit
// has no actor.
std::vector<pb::AuditEntry> describe_steps(const CatalogEdit& edit);

}  // namespace sluice
