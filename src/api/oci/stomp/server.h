#pragma once

#include <string>
#include <utility>
#include <vector>

#include "auth/gate.h"
#include "broker/broker.h"
#include "http/listener.h"

namespace sluice::stomp {

struct ServerOptions {
  std::string listen;
  http::Admission admission;

  // For CONNECT to arrive, for any frame to arrive once begun, and for the client to take some of what it is sent.
  Millis transfer_timeout = Seconds{60};
  Millis closing_timeout = Seconds{3};  // For the client to take its last frames and hang up.
};

// Serves STOMP 1.0, 1.1 and 1.2 on one address.
class Server : public http::Listener {
 public:
  Server(std::vector<EventLoop*> loops, ServerOptions options)
      : Listener(std::move(loops), options.listen, options.admission), options_(std::move(options)) {}
  ~Server() { stop(); }

  void start(Broker& broker, const auth::Gate& gate);

 private:
  ServerOptions options_;
};

}  // namespace sluice::stomp
