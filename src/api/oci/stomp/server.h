#pragma once

#include <string>
#include <utility>
#include <vector>

#include "auth/gate.h"
#include "broker/broker.h"
#include "net/listener.h"

namespace sluice::stomp {

struct ServerOptions {
  std::string listen;
  net::Admission admission;

  // Limits the wait for CONNECT, for the rest of a partial frame, and for a blocked write to make progress.
  Millis transfer_timeout = Seconds{60};
  Millis closing_timeout = Seconds{3};  // For the client to read the last frames and disconnect.
};

// Serves STOMP 1.0, 1.1 and 1.2 on one address.
class Server : public net::Listener {
 public:
  Server(std::vector<EventLoop*> loops, ServerOptions options)
      : Listener(std::move(loops), options.listen, options.admission), options_(std::move(options)) {}
  ~Server() { stop(); }

  void start(Broker& broker, const auth::Gate& gate);

 private:
  ServerOptions options_;
};

}  // namespace sluice::stomp
