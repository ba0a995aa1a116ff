#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "broker/backend.h"
#include "broker/move_tasks.h"
#include "cli/serve_options.h"
#include "cluster/status.h"
#include "runtime/event_loop.h"

namespace sluice {

// What the front ends stand on: a whole installation, or one node of a cluster. Destroying it stops it, and blocks.
class Core {
 public:
  virtual ~Core() = default;

  virtual Backend& backend() = 0;

  // Starts the work that needs the keyring's keys. Call it once.
  virtual MoveTasks& begin() = 0;

  // Where the queues are, without any password.
  [[nodiscard]] virtual std::string place() const = 0;

  // Nothing unless it is a node of a cluster. Safe from any thread.
  [[nodiscard]] virtual std::optional<cluster::ClusterStatus> cluster_status() const = 0;
};

// Blocks until the catalog can be read. `listening` is the clients' address, as bound. Throws std::runtime_error.
std::unique_ptr<Core> start_core(const ServeOptions& options, const std::vector<EventLoop*>& loops, Platform platform,
                                 const http::Tls& tls, const std::string& listening);

}  // namespace sluice
