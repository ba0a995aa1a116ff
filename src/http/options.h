#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/time.h"

namespace sluice::http {

struct ServerOptions {
  std::string listen;  // "host:port" or "[::1]:port". Port 0 picks a free one.

  std::uint32_t header_bytes_max = 64 << 10;
  std::size_t body_bytes_max = 8 << 20;  // A 1 MiB message can take six times that in JSON escapes.

  // Further clients wait to be accepted. 0 allows what the limit on open files does, less a reserve for the store.
  std::size_t connections_max = 0;

  Millis idle_timeout = Seconds{300};  // Between requests. Longer than clients' pools wait, so that they close first.
  Millis transfer_timeout = Seconds{60};  // For a request to arrive once begun, and for a response to be taken.
  Millis closing_timeout = Seconds{3};    // The same once the server is stopping, or has refused the request.
};

}  // namespace sluice::http
