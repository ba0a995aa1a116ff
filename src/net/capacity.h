#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "async/async_mutex.h"
#include "base/memory_budget.h"

namespace sluice::net {

// The most connections that a node with this many loops accepts from other nodes. It keeps as many files for its own.
std::size_t peer_connections_max(std::size_t loops);

// The files and memory that some ports share, over all their loops. Safe from any thread.
class Capacity {
 public:
  // Other nodes are never kept waiting for memory that clients hold.
  enum class Callers { clients, nodes };

  // A `connections_max` of 0 sets no limit of its own.
  Capacity(std::shared_ptr<MemoryBudget> memory, std::size_t connections_max, Callers callers = Callers::clients);

  // Keeps connections from taking at least this many of the process's open files.
  void keep_files(std::size_t files);

  // Why no further connection may be accepted now, if so.
  [[nodiscard]] std::optional<std::string> find_shortage() const;

  [[nodiscard]] MemoryBudget& memory() const { return *memory_; }

 private:
  friend class ConnectionSlot;
  friend class RequestRoom;

  std::shared_ptr<MemoryBudget> memory_;
  Callers callers_;
  std::atomic<std::size_t> connections_max_;
  std::atomic<std::size_t> open_ = 0;

  MemoryAccount requests_;  // The part of the buffers that requests hold.
  AsyncMutex small_requests_turn_;
  AsyncMutex large_requests_turn_;
  std::atomic<std::size_t> large_requests_waiting_ = 0;
};

// One connection's file and memory, from the moment that it is accepted.
class ConnectionSlot {
 public:
  ConnectionSlot(Capacity& capacity, bool encrypted);
  ConnectionSlot(const ConnectionSlot&) = delete;
  ConnectionSlot& operator=(const ConnectionSlot&) = delete;
  ~ConnectionSlot() { --capacity_.open_; }

  // Reports the connection's buffers, apart from what is charged to MemoryBudget::buffers.
  void hold(std::size_t bytes);
  void note_handshake_done() { handshaking_ = false; }

 private:
  Capacity& capacity_;
  std::size_t fixed_bytes_;
  bool handshaking_;
  MemoryCharge charge_;
};

}  // namespace sluice::net
