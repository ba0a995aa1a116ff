#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "async/event_loop.h"
#include "broker/backend.h"
#include "broker/move_tasks.h"
#include "cluster/status.h"
#include "server/config/serve_options.h"

namespace sluice {

// The backend and its store, for a standalone server or one cluster node. The destructor blocks until it has stopped.
class Core {
 public:
  virtual ~Core() = default;

  virtual Backend& backend() = 0;

  // As Keyring::adopt, but it blocks.
  virtual std::size_t adopt_master_keys(MasterKeys masters) = 0;

  // Starts background work, such as move tasks. Call it once, after the master keys are installed.
  virtual MoveTasks& begin() = 0;

  // Returns nullopt on a standalone server. Thread-safe.
  [[nodiscard]] virtual std::optional<cluster::ClusterStatus> cluster_status() const { return std::nullopt; }
};

// Blocks until the catalog can be read. `listening` is the clients' address, as bound. Throws std::runtime_error.
std::unique_ptr<Core> start_core(const ServeOptions& options, const std::vector<EventLoop*>& loops,
                                 const Platform& platform, const net::Tls& tls, const std::string& listening,
                                 const MasterKeys& masters);

}  // namespace sluice
