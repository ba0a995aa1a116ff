#pragma once

#include <algorithm>
#include <cstdint>

#include <absl/container/inlined_vector.h>

#include "engine/scheduler/ready_tree.h"

namespace sluice {

// Newcomers go first while they have credit, and earn one for each pick of a regular. Over time they therefore get at
// most half of the picks that both lines compete for.
constexpr int newcomer_credit_max = 16;

// The siblings of one priority. Each priority has its own clock, since a lower one may stand still for long.
struct Lane {
  ReadyTree tree;
  double clock = 0;  // The virtual time of the latest pick, in milliseconds of consumers' time.
  int newcomer_credit = newcomer_credit_max;
  std::uint8_t priority = 0;
};

// The contenders in one branch, or at the top level, that have a deliverable message.
struct Siblings {
  absl::InlinedVector<Lane, 1> lanes;  // From the highest priority down.
  std::uint32_t count = 0;

  Lane& lane_of(std::uint8_t priority) {
    const auto lane = std::ranges::find_if(lanes, [&](const Lane& one) { return one.priority <= priority; });
    return lane != lanes.end() && lane->priority == priority ? *lane : *lanes.insert(lane, {.priority = priority});
  }
};

}  // namespace sluice
