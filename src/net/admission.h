#pragma once

#include <cstddef>

namespace sluice::net {

class Tls;

// The limits and TLS settings that all connections on one port share, whatever the protocol.
struct Admission {
  // Further clients wait to be accepted. 0 means the open-file limit, less a reserve for the store.
  std::size_t connections_max = 0;

  // Total memory for requests and responses in transit. Above it, the slowest connections are dropped.
  std::size_t buffer_bytes_max = 128 << 20;

  const Tls* tls = nullptr;
};

}  // namespace sluice::net
