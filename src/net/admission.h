#pragma once

#include <cstddef>
#include <memory>

namespace sluice::net {

class Capacity;
class Tls;

// The limits and TLS settings that all connections on one port share, whatever the protocol.
struct Admission {
  // Further clients wait to be accepted. 0 means the open-file limit, less a reserve for the store.
  std::size_t connections_max = 0;

  // What the port adds to MemoryBudget::buffers, if the memory bound allows.
  std::size_t buffer_bytes_max = 128 << 20;

  const Tls* tls = nullptr;

  // Shared with other ports. Without it, the port has one of its own, made from the limits above.
  std::shared_ptr<Capacity> capacity;
};

}  // namespace sluice::net
