#include "cli/router.h"

namespace sluice {
namespace {

Task<http::Response> answer_health_check() {
  http::Response response{.content_type = "text/plain", .body = "ok\n"};
  co_return response;
}

}  // namespace

Router::Router(Broker& broker, MoveTasks& move_tasks, const ServeOptions& options)
    : sqs_(broker, move_tasks,
           {.account = options.account,
            .region = options.region,
            .public_url = options.public_url,
            .cooldowns = options.aws_cooldowns}),
      oci_(broker, {.region = options.region, .public_url = options.public_url}) {}

Task<http::Response> Router::handle(http::Request& request) {
  if (request.path == "/healthz") return answer_health_check();
  return oci::Api::serves(request) ? oci_.handle(request) : sqs_.handle(request);
}

}  // namespace sluice
