#include "net/capacity.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "base/process_limits.h"

namespace sluice::net {
namespace {

// Measured as resident memory, and checked by tests/slow/stress/test_transit.py.
constexpr std::size_t connection_bytes = 2 << 10;
constexpr std::size_t tls_session_bytes = 20 << 10;
constexpr std::size_t tls_handshake_bytes = 32 << 10;  // Besides, for its buffers.

// Buffers are charged in steps, so that ordinary requests do not touch the shared account.
constexpr std::size_t held_step_bytes = 4 << 10;

}  // namespace

std::size_t peer_connections_max(std::size_t loops) {
  // Each loop of each other node connects once, as does its control loop.
  return std::max(4 * (loops + 1), std::min<std::size_t>(open_files_max() / 16, 2048));
}

Capacity::Capacity(std::shared_ptr<MemoryBudget> memory, std::size_t connections_max, Callers callers)
    : memory_(std::move(memory)),
      callers_(callers),
      connections_max_(connections_max == 0 ? SIZE_MAX : connections_max) {
  requests_.set_limit(memory_->buffers.limit());
  keep_files(std::min<std::size_t>(open_files_max() / 4, 4096));
}

void Capacity::keep_files(std::size_t files) {
  // `files` is the worst case. Under a limit too low for that, a few clients are still served.
  const std::size_t all = open_files_max();
  connections_max_ = std::min<std::size_t>(connections_max_, std::max(all - std::min(all, files), all / 16));
}

std::optional<std::string> Capacity::find_shortage() const {
  const std::size_t open = open_;
  if (open >= connections_max_) return fmt::format("{} are open, which is the limit", open);
  if (callers_ == Callers::nodes || memory_->connections.fits(connection_bytes)) return std::nullopt;
  return fmt::format("{} are open, and use all the memory that --memory-bytes leaves for them", open);
}

ConnectionSlot::ConnectionSlot(Capacity& capacity, bool encrypted)
    : capacity_(capacity),
      fixed_bytes_(connection_bytes + (encrypted ? tls_session_bytes : 0)),
      handshaking_(encrypted),
      charge_(capacity.memory_->connections) {
  ++capacity_.open_;
  hold(0);
}

void ConnectionSlot::hold(std::size_t bytes) {
  charge_.set(fixed_bytes_ + (handshaking_ ? tls_handshake_bytes : 0) +
              (bytes / held_step_bytes + 1) * held_step_bytes);
}

}  // namespace sluice::net
