#pragma once

#include <vector>

#include "base/memory_budget.h"
#include "shard/shard_host.h"

namespace sluice {

// Where the catalog and the shards are: in this process, or across a cluster. Safe from any loop.
class Backend : public ShardHost {
 public:
  virtual Task<> change_catalog(CatalogEditor edit) = 0;
  [[nodiscard]] virtual MemoryBudget& memory() const = 0;

  // Whether the catalog has every acknowledged change. A node that has lost touch with its cluster cannot know.
  [[nodiscard]] virtual bool current() const { return true; }

  // Waits briefly for current() to be true, and throws Refusal if it is not.
  virtual Task<> become_current() { co_return; }

  // Whether a load balancer should send requests here.
  [[nodiscard]] virtual bool ready() const { return true; }
};

// Asks a partition of `queue`, updates its gauge, and throws Refusal unless the outcome is OK.
Task<pb::Reply> ask_partition(Backend& backend, const Queue& queue, pb::Command command, AnswerRoom* room = nullptr);

// The same for several at once. Replies are in the order of the commands.
Task<std::vector<pb::Reply>> ask_partitions(Backend& backend, const Queue& queue, std::vector<pb::Command> commands);

}  // namespace sluice
