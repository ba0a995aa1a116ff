#pragma once

#include "cli/serve_options.h"
#include "http/message.h"
#include "oci/api.h"
#include "sqs/api.h"

namespace sluice {

// Hands each request on the one HTTP port to its front end.
class Router {
 public:
  Router(Broker& broker, MoveTasks& move_tasks, const ServeOptions& options);

  Task<http::Response> handle(http::Request& request);

 private:
  sqs::Api sqs_;
  oci::Api oci_;
};

}  // namespace sluice
