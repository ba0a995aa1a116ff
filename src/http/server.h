#pragma once

#include <memory>
#include <string>
#include <vector>

#include "http/message.h"
#include "http/options.h"
#include "runtime/event_loop.h"

namespace sluice::http {

// Serves HTTP/1.1 and 1.0 on one address, spreading connections over the loops, which must run until it has stopped.
class Server {
 public:
  // Binds and listens, or throws std::runtime_error with one line for the user.
  Server(std::vector<EventLoop*> loops, ServerOptions options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // As bound, such as 127.0.0.1:9324.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool loopback() const;

  void start(Handler handler);

  // Stops accepting, cancels the requests in flight, and returns once each has been answered and every connection is
  // closed. It blocks, so call it from a thread that is no loop.
  void stop();

 private:
  class Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace sluice::http
