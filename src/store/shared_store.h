#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "store/log.h"
#include "store/roster.h"

namespace sluice {

// A log that one node at a time owns. Its recover takes the log over, unless another member owns it.
class OwnedLog : public Log {
 public:
  // Releases the log, so that another node can take it. Does nothing if this node no longer owns it.
  virtual void give_up() = 0;

  // The number of the last frame that this process has recovered or appended. Safe from any thread.
  [[nodiscard]] virtual std::uint64_t last_frame() const = 0;
};

// What the nodes of a cluster share: a database, or a simulation of one. It outlives its logs.
class SharedStore {
 public:
  virtual ~SharedStore() = default;

  // Its calls never wait for those of a log.
  virtual Roster& roster() = 0;

  virtual std::unique_ptr<OwnedLog> open_log_for(NodeId node, std::string_view name) = 0;

  // Every node follows it, and may append to it.
  virtual std::unique_ptr<Log> open_catalog_log() = 0;
};

// Tells the operator that the store has lost committed frames, as when a standby that was behind is promoted.
void report_shortened_log(std::string_view name, std::uint64_t frames_before, std::uint64_t frames_now);
std::uint64_t shortened_logs_reported();

}  // namespace sluice
