#pragma once

#include <cstddef>
#include <vector>

#include "engine/index/partition.h"
#include "schema/wire/calls.pb.h"

// Which bodies the next calls of a kind will probably want, soonest first. Each gives about `count` at most.

namespace sluice {

std::vector<BodyPlace> upcoming_for_receives(const Partition& partition, const pb::Receive& like, std::size_t count);

// For a pass through the partition's ready messages, as a redrive makes.
std::vector<BodyPlace> upcoming_after(const Partition& partition, Sequence after, std::size_t count);

}  // namespace sluice
