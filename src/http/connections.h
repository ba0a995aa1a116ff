#pragma once

#include <atomic>
#include <cstddef>
#include <future>
#include <optional>
#include <unordered_set>

#include "http/message.h"
#include "http/options.h"
#include "runtime/event_loop.h"

namespace sluice::http {

// The connections that one loop serves. Every call is safe from any thread.
class Connections {
 public:
  Connections(EventLoop& loop, const ServerOptions& options, const Handler& handler)
      : loop_(loop), options_(options), handler_(handler) {}

  // Takes over an accepted socket.
  void adopt(int descriptor, bool ipv6);

  [[nodiscard]] std::size_t size() const { return size_; }

  // Call it after the last adopt(). The future is ready when no connection is left.
  std::future<void> stop();

 private:
  class Connection;

  void forget(Connection* connection);

  EventLoop& loop_;
  const ServerOptions& options_;
  const Handler& handler_;
  std::atomic<std::size_t> size_ = 0;
  std::unordered_set<Connection*> open_;
  std::optional<std::promise<void>> stopped_;  // Present once stopping.
};

}  // namespace sluice::http
