#pragma once

#include <string>
#include <string_view>

#include "api/common/call.h"
#include "async/thread_pool.h"

namespace sluice::metrics {

struct Exporter {
  std::string_view version;
  std::string data_directory;  // Empty if the queues are not on this machine's disk.
  mutable ThreadPool disk_reader{"metrics", 1};
};

// Answers a scrape by Prometheus.
Task<http::Response> handle(const api::Context& context, http::Request& request, const Exporter& exporter);

}  // namespace sluice::metrics
