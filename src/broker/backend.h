#pragma once

#include <cstdint>
#include <functional>

#include "base/loop.h"
#include "base/task.h"
#include "broker/catalog.h"
#include "schema/calls.pb.h"

namespace sluice {

class Keyring;

// Called once, from any thread.
using ReplyHandler = absl::AnyInvocable<void(pb::Reply)>;

// Where the catalog and the shards are: in this process, or across a cluster. Safe from any loop.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Catalog& catalog() const = 0;
  virtual Task<> change_catalog(std::function<void(CatalogEdit&)> edit) = 0;

  virtual Keyring& keyring() = 0;

  // Commands from one loop to one shard arrive in order. A failure is an outcome in the reply.
  virtual void submit(pb::Command command, ReplyHandler handler) = 0;

  // A random number that this backend has not given before.
  virtual std::uint64_t draw() = 0;

  // Whether the catalog has every acknowledged change. A node that has lost touch with its cluster cannot know.
  [[nodiscard]] virtual bool current() const { return true; }

  // Waits briefly for that, and throws Refusal if it is still not so.
  virtual Task<> become_current() { co_return; }

  // Whether a load balancer should send requests here.
  [[nodiscard]] virtual bool ready() const { return true; }
};

Task<pb::Reply> ask(Backend& backend, pb::Command command);

// A command for one partition, for the caller to fill in.
pb::Command command_for(const Queue& queue, std::uint32_t partition);

// Asks a partition of `queue`, updates its gauge, and throws Refusal unless the outcome is OK.
Task<pb::Reply> ask_partition(Backend& backend, const Queue& queue, pb::Command command);

// The same for several at once. Replies are in the order of the commands.
Task<std::vector<pb::Reply>> ask_partitions(Backend& backend, const Queue& queue, std::vector<pb::Command> commands);

}  // namespace sluice
