#pragma once

#include <string>
#include <string_view>

#include "auth/gate.h"
#include "broker/broker.h"
#include "http/message.h"
#include "runtime/thread_pool.h"

namespace sluice::metrics {

struct Options {
  std::string_view version;
  std::string data_directory;  // Empty if the queues are not on this machine's disk.
};

// Answers Prometheus's scrapes.
class Exporter {
 public:
  Exporter(Broker& broker, const auth::Gate& gate, Options options);

  Task<http::Response> handle(http::Request& request);

 private:
  Task<std::string> scrape(const auth::Caller& caller, Cancellation& cancellation);

  Broker& broker_;
  const auth::Gate& gate_;
  Options options_;
  ThreadPool disk_reader_{"metrics", 1};
};

}  // namespace sluice::metrics
