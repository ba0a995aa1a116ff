#pragma once

#include <string>
#include <string_view>

#include "http/message.h"
#include "sqs/api.h"

namespace sluice::admin {

struct Options {
  sqs::Options sqs;
  std::string_view version;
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
