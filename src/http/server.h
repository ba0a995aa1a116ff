#pragma once

#include <utility>
#include <vector>

#include "http/listener.h"
#include "http/message.h"
#include "http/options.h"

namespace sluice::http {

// Serves HTTP/1.1 and 1.0 on one address.
class Server : public Listener {
 public:
  Server(std::vector<EventLoop*> loops, ServerOptions options)
      : Listener(std::move(loops), options.listen, options.admission), options_(std::move(options)) {}
  ~Server() { stop(); }

  void start(Handler handler);

 private:
  ServerOptions options_;
  Handler handler_;
};

}  // namespace sluice::http
