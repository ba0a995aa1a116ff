#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/time.h"

namespace sluice::http {

class Tls;

// What a port of any protocol allows its clients together.
struct Admission {
  // Further clients wait to be accepted. 0 allows what the limit on open files does, less a reserve for the store.
  std::size_t connections_max = 0;

  // For requests on their way in and answers on their way out. Past it, the connections that are slowest are dropped.
  std::size_t buffer_bytes_max = 128 << 20;

  const Tls* tls = nullptr;
};

struct ServerOptions {
  std::string listen;  // "host:port" or "[::1]:port". Port 0 picks a free one.
  Admission admission;

  std::uint32_t header_bytes_max = 64 << 10;
  std::size_t body_bytes_max = 8 << 20;  // A 1 MiB message can take six times that in JSON escapes.

  Millis idle_timeout = Seconds{300};  // Between requests. Longer than clients' pools wait, so that they close first.
  Millis transfer_timeout = Seconds{60};  // For a request to arrive once begun, and for a response to be taken.
  Millis closing_timeout = Seconds{3};    // The same once the server is stopping, or has refused the request.
};

}  // namespace sluice::http
