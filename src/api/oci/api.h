#pragma once

#include <string>
#include <utility>

#include "auth/gate.h"
#include "base/task.h"
#include "broker/broker.h"
#include "http/message.h"

namespace sluice::oci {

struct Options {
  std::string region = "us-east-1";
  std::string public_url;  // Given out as messagesEndpoint. Empty takes each request's own origin.
};

// OCI Queue's REST API, version 20210201: the admin and data planes on one port. Safe to call from any loop.
class Api {
 public:
  Api(Broker& broker, const auth::Gate& gate, Options options)
      : broker_(broker), gate_(gate), options_(std::move(options)) {}

  static bool serves(const http::Request& request);

  Task<http::Response> handle(http::Request& request);

 private:
  Broker& broker_;
  const auth::Gate& gate_;
  Options options_;
};

}  // namespace sluice::oci
