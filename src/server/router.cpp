#include "cli/router.h"

#include <utility>

#include <boost/url/parse.hpp>

#include "admin/console_files.h"
#include "auth/cross_site.h"
#include "http/response_head.h"

namespace sluice {
namespace {

Task<http::Response> answer_plainly(int status, std::string_view line) { co_return http::plain_response(status, line); }

Task<http::Response> answer_with(http::Response response) { co_return response; }

sqs::Options sqs_options(const ServeOptions& options) {
  return {.account = options.account,
          .region = options.region,
          .public_url = options.public_url,
          .cooldowns = options.aws_cooldowns};
}

metrics::Options metrics_options(const ServeOptions& options) {
  const bool on_disk = !options.memory && options.store.empty();
  return {.version = SLUICE_VERSION, .data_directory = on_disk ? options.data : ""};
}

}  // namespace

Router::Router(Broker& broker, MoveTasks& move_tasks, const auth::Gate& gate, const ServeOptions& options,
               admin::ClusterReporter report_cluster)
    : broker_(broker),
      gate_(gate),
      allows_anonymous_(options.allow_anonymous),
      public_host_(boost::urls::parse_uri_reference(options.public_url)->host()),
      sqs_(broker, move_tasks, gate, sqs_options(options)),
      oci_(broker, gate, {.region = options.region, .public_url = options.public_url}),
      admin_(broker, move_tasks, gate,
             {.sqs = sqs_options(options), .version = SLUICE_VERSION, .report_cluster = std::move(report_cluster)}),
      metrics_(broker, gate, metrics_options(options)) {}

Task<http::Response> Router::handle(http::Request& request) {
  if (request.path == "/healthz") return answer_plainly(200, "ok");
  if (request.path == "/readyz")
    return broker_.ready() ? answer_plainly(200, "ready") : answer_plainly(503, "not ready");
  // A typed address or a link may open the console. What it then asks for is checked like any other request.
  if (auto file = admin::find_console_file(request)) return answer_with(std::move(*file));
  if (request.method == "GET" && request.target == "/" &&
      request.header("Accept").value_or("").starts_with("text/html")) {
    return answer_with({.status = 302, .headers = {{"Location", "/console"}}});
  }
  if (const auto reason = find_cross_site_use(request)) return answer_plainly(403, *reason);
  if (request.path == "/metrics") return metrics_.handle(request);
  if (admin::Api::serves(request)) return admin_.handle(request);
  return oci::Api::serves(request) ? oci_.handle(request) : sqs_.handle(request);
}

std::optional<std::string_view> Router::find_cross_site_use(const http::Request& request) const {
  if (const auto reason = auth::find_foreign_origin(request)) return reason;
  if (gate_.enforcing() || allows_anonymous_) return std::nullopt;
  return auth::find_foreign_host(request, public_host_);
}

}  // namespace sluice
