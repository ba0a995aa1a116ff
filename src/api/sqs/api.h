#pragma once

#include <string>

#include "auth/gate.h"
#include "base/task.h"
#include "broker/broker.h"
#include "broker/move_tasks.h"
#include "http/message.h"

namespace sluice::sqs {

struct Options {
  std::string account = "000000000000";
  std::string region = "us-east-1";
  std::string public_url;  // Scheme and host, with no path. If empty, queue URLs start as the request did.
  bool cooldowns = false;
};

// Amazon SQS, translated to the broker's calls.
class Api {
 public:
  Api(Broker& broker, MoveTasks& move_tasks, const auth::Gate& gate, Options options);

  // Callable from any loop. Every failure becomes one of SQS's error responses.
  Task<http::Response> handle(http::Request& request);

 private:
  Broker& broker_;
  MoveTasks& move_tasks_;
  const auth::Gate& gate_;
  Options options_;
};

}  // namespace sluice::sqs
