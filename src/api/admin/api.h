#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cluster/status.h"
#include "http/message.h"
#include "sqs/api.h"

namespace sluice::admin {

// Gives nothing on a server that is alone. Called from any loop.
using ClusterReporter = std::function<std::optional<cluster::ClusterStatus>()>;

struct Options {
  sqs::Options sqs;
  std::string_view version;
  ClusterReporter report_cluster;
};

// What operators need and SQS cannot say, under /admin/v1/. openapi.json describes it.
class Api {
 public:
  Api(Broker& broker, MoveTasks& move_tasks, const auth::Gate& gate, Options options);

  static bool serves(const http::Request& request);
  Task<http::Response> handle(http::Request& request);

 private:
  Broker& broker_;
  MoveTasks& move_tasks_;
  const auth::Gate& gate_;
  Options options_;
};

}  // namespace sluice::admin
