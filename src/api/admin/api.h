#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "api/common/call.h"
#include "cluster/status.h"
#include "http/message.h"

namespace sluice::admin {

// Returns nullopt on a standalone server. Called from any loop.
using ClusterReporter = std::function<std::optional<cluster::ClusterStatus>()>;

struct Options {
  std::string_view version;
  ClusterReporter report_cluster;
  bool allows_anonymous = false;
};

// The admin API, under /admin/v1/, for operations that SQS lacks. openapi.json describes it.
bool serves(const http::Request& request);
Task<http::Response> handle(const api::Context& context, http::Request& request, const Options& options);

// console_files.cpp
// Returns nullopt unless the request is a GET of a console file. These hold no data, so they need no authentication.
std::optional<http::Response> find_console_file(const http::Request& request);

}  // namespace sluice::admin
