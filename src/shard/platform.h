#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "async/loop.h"
#include "base/memory_budget.h"
#include "store/log.h"

namespace sluice {

struct StorageLimits {
  // Segments start small, so that a quiet server stays small, and double up to this.
  std::uint32_t segment_bytes_max = 32 << 20;

  // For recent bodies, shared out among the shards.
  std::size_t cache_bytes = std::size_t{128} << 20;
};

// What a node runs on: real threads and disks, or a simulation's. It outlives the node.
struct Platform {
  std::vector<Loop*> loops;
  Executor* writers = nullptr;  // For blocking calls to the store. Reads have their own, so they never delay a commit.
  Executor* readers = nullptr;
  Store* store = nullptr;
  StorageLimits limits;
  std::uint64_t seed = 0;  // Seeds all randomness except secrets. A real server passes an unpredictable one.
  std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
  Executor* recoverers = nullptr;  // For replaying logs. If null, the writers do it.

  // If set, each shard calls it every few milliseconds while sends arrive. It may lower the index's limit.
  std::function<void()> check_footprint;
};

}  // namespace sluice
