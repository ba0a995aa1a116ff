#pragma once

#include <cstddef>
#include <string>

namespace sluice::bench {

struct Endpoint {
  std::string host;
  std::string port;
  std::string authority;  // For the Host header, and for messages.
  std::string path;
};

// What one run does.
struct Plan {
  Endpoint endpoint;
  std::string queue;
  std::string topic;   // An ARN. Given, one publish takes the place of a send to each of the queues.
  bool query = false;  // Send, receive and delete in SQS's Query protocol, instead of JSON.
  std::size_t connections = 64;
  std::size_t batch = 1;
  std::size_t body_bytes = 1024;
  std::size_t channels = 0;
  std::size_t queues = 1;
  std::size_t threads = 1;
  std::size_t fill = 0;  // If not 0, the run only sends, and stops after this many messages.
  double rate = 0;       // Messages a second. 0 is as many as the server takes.
  double duration_seconds = 10;
  double warmup_seconds = 1;

  std::string key_id;
  std::string secret;  // If empty, requests carry a well-formed dummy signature.
  std::string region = "us-east-1";
};

}  // namespace sluice::bench
