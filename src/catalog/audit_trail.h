#pragma once

#include <cstdint>
#include <vector>

#include "base/memory_budget.h"
#include "catalog/catalog.h"
#include "schema/stored/audit.pb.h"

// Who changed what. Each entry is a record of the catalog, so it commits with the change that it describes, and goes
// wherever the catalog does: to other nodes, and into backups.

namespace sluice {

constexpr FormatLevel audit_level = 2;
constexpr std::uint64_t audit_entries_max = 10'000;

// How much of the catalog's share of memory the trail may take, and how much of that it has not taken.
std::uint64_t audit_memory_max(const MemoryAccount& catalog_share);
std::uint64_t audit_memory_unused(const Catalog& catalog, const MemoryAccount& catalog_share);

// Adds the records of the edit's deeds, and of its steps if it has an actor. To stay within its limits it erases older
// entries, so it never fails. Below audit_level it does nothing. It may read the whole trail, so call it off the loops.
void extend_audit_trail(CatalogEdit& edit, std::uint64_t memory_max);

struct NumberedEntry {
  std::uint64_t number;  // Rises with each entry.
  pb::AuditEntry entry;
};

// The entries numbered below `before`, newest first.
std::vector<NumberedEntry> read_audit_trail(const Catalog& catalog, std::uint64_t before, std::size_t limit);

}  // namespace sluice
