#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "async/loop.h"
#include "base/memory_budget.h"
#include "http/client.h"
#include "store/log.h"

namespace sluice {

class Queue;

struct StorageLimits {
  // Segments start small, so that a quiet server stays small, and double up to this.
  std::uint32_t segment_bytes_max = 32 << 20;

  // For recent bodies, shared out among the shards.
  std::size_t cache_bytes = std::size_t{128} << 20;

  // Every commit goes through a writer thread, even where the kernel could be left to finish it.
  bool no_aio = false;
};

// What subscriptions need of the server. Safe from any loop.
struct Outreach {
  // Whether the queue's policy lets the topic deliver to this channel. If unset, every queue does.
  std::function<bool(std::string_view topic_arn, const Queue& queue, std::string_view channel)> admits;

  http::Client* client = nullptr;  // If null, what is meant for an HTTP endpoint waits.
  std::size_t posts_max = 1024;    // Under way at once, shared out among the shards.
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

  Executor* signers = nullptr;  // For RSA. If null, the readers do it.
  Outreach outreach;

  [[nodiscard]] Executor& signing_threads() const { return signers ? *signers : *readers; }
};

}  // namespace sluice
