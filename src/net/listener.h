#pragma once

#include <memory>
#include <string>
#include <vector>

#include "http/connections.h"
#include "http/options.h"
#include "runtime/event_loop.h"

namespace sluice::http {

// Accepts on one address, and spreads the connections over the loops, which must run until it has stopped.
class Listener {
 public:
  // Binds and listens, or throws std::runtime_error with one line for the user.
  Listener(std::vector<EventLoop*> loops, const std::string& address, const Admission& admission);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // As bound, such as 127.0.0.1:9324.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool loopback() const;

  // Stops accepting, cancels what is in flight, and returns once that has been answered and every connection is
  // closed. It blocks, so call it from a thread that is no loop.
  void stop();

 protected:
  void accept_with(const Opener& open);

 private:
  class Acceptor;

  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace sluice::http
