#pragma once

#include <cstddef>
#include <cstdint>

#include "schema/stored/catalog.pb.h"

namespace sluice {

// An estimate of what some entries of the catalog take. It depends on no number in them, so that a change to a timeout
// or a weight never counts as growth.
struct Footprint {
  std::int64_t stored = 0;  // In a snapshot.
  std::int64_t memory = 0;  // At the peak, while a snapshot is written or read.

  Footprint& operator+=(Footprint other) { return *this = {stored + other.stored, memory + other.memory}; }
  Footprint& operator-=(Footprint other) { return *this = {stored - other.stored, memory - other.memory}; }
};

Footprint footprint_of(const pb::QueueDefinition& queue);
Footprint footprint_of(const pb::RuleChange& rule, std::size_t partitions);
Footprint footprint_of(const pb::AccessKey& key);
Footprint footprint_of(const pb::Record& record);

// The size of a catalog, or how much a change adds to it.
struct CatalogSize {
  Footprint definitions;  // Queues, rules and access keys.
  Footprint records;

  [[nodiscard]] std::int64_t stored() const { return definitions.stored + records.stored; }
  [[nodiscard]] std::int64_t memory() const { return definitions.memory + records.memory; }
};

}  // namespace sluice
