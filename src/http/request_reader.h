#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "http/message.h"
#include "http/options.h"
#include "http/response_head.h"

namespace sluice::http {

// Turns one connection's bytes into requests, one at a time. It does no I/O, and holds no memory between them.
class RequestReader {
 public:
  enum class Progress {
    idle,            // No request has begun.
    partial,         // Call again with more.
    wants_continue,  // Like partial, but send "100 Continue" first.
    complete,        // request() is ready.
    refused,         // Send refusal() and close.
  };

  explicit RequestReader(const ServerOptions& options);
  ~RequestReader();

  // Removes what it has used from the front of `input`.
  Progress read(std::string_view& input);

  Request& request();

  // These five need a request to have begun.
  [[nodiscard]] Persistence persistence() const;
  [[nodiscard]] Response refusal() const;

  // How long the request is so far, and the most that it is expected to reach. The second may still grow.
  [[nodiscard]] std::size_t received_bytes() const;
  [[nodiscard]] std::size_t expected_bytes() const;

  // Allocates the whole body, if its length is known.
  void reserve_body();

  // The memory that the request takes so far.
  [[nodiscard]] std::size_t held_bytes() const;

  // Discards the current request, ready for the next.
  void reset();

 private:
  class Parser;
  struct Storage;

  Storage& storage();

  const ServerOptions& options_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace sluice::http
