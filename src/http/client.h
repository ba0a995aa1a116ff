#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/functional/any_invocable.h>

#include "base/time.h"
#include "net/allowed_endpoints.h"

namespace sluice::http {

constexpr Seconds post_timeout{15};  // From looking the host up to the end of the answer.

struct Post {
  std::string url;                   // If it names a user, Basic or Digest credentials are sent after a 401.
  std::string password;              // Percent-encoded, as in a URL.
  std::vector<std::string> headers;  // Each is "Name: value".
  std::string body;
};

struct Posted {
  int status = 0;          // 0 if no answer came.
  bool forbidden = false;  // By --allow-endpoint.
  std::string error;
};

// Makes the server's calls to other servers. Safe from any thread.
class Client {
 public:
  using Done = absl::AnyInvocable<void(Posted)>;

  virtual ~Client() = default;

  // `done` is called on any thread, unless the client is destroyed first.
  virtual void post(Post request, Done done) = 0;
};

constexpr long idle_connections_max = 64;

// It connects only where `allowed` says, follows no redirect and uses no proxy. It loads libcurl, and starts a thread,
// at its first call. With a `ca_file`, it trusts those certificates in place of the system's.
std::unique_ptr<Client> make_client(net::AllowedEndpoints allowed, std::string ca_file);

}  // namespace sluice::http
