#pragma once

#include <memory>
#include <string>
#include <vector>

#include "async/event_loop.h"
#include "net/admission.h"
#include "net/connections.h"

namespace sluice::net {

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

  // Stops accepting, cancels the requests in flight, and returns once they are answered and every connection is closed.
  // It blocks, so do not call it from a loop's thread.
  void stop();

 protected:
  void accept_with(const Opener& open);

 private:
  class Acceptor;

  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace sluice::net
