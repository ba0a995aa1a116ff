#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admin/api.h"
#include "cli/serve_options.h"
#include "http/message.h"
#include "metrics/exporter.h"
#include "oci/api.h"
#include "sqs/api.h"

namespace sluice {

// Hands each request on the one HTTP port to its front end.
class Router {
 public:
  Router(Broker& broker, MoveTasks& move_tasks, const auth::Gate& gate, const ServeOptions& options,
         admin::ClusterReporter report_cluster = {});

  Task<http::Response> handle(http::Request& request);

 private:
  [[nodiscard]] std::optional<std::string_view> find_cross_site_use(const http::Request& request) const;

  const Broker& broker_;
  const auth::Gate& gate_;
  bool allows_anonymous_;
  std::string public_host_;
  sqs::Api sqs_;
  oci::Api oci_;
  admin::Api admin_;
  metrics::Exporter metrics_;
};

}  // namespace sluice
