#pragma once

#include <utility>
#include <vector>

#include "http/message.h"
#include "http/options.h"
#include "net/listener.h"

namespace sluice::http {

// Serves HTTP/1.1 and 1.0 on one address.
class Server : public net::Listener {
 public:
  Server(std::vector<EventLoop*> loops, ServerOptions options)
      : net::Listener(std::move(loops), options.listen, options.admission), options_(std::move(options)) {}
  ~Server() { stop(); }

  void start(Handler handler);

 private:
  ServerOptions options_;
  Handler handler_;
};

}  // namespace sluice::http
