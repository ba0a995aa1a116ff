#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "auth/sigv4.h"
#include "cli/remote/connection.h"
#include "model/channel_address.h"

namespace sluice::remote {

namespace json = boost::json;

// A parameter with an empty value is left out.
using Query = std::map<std::string, std::string>;

// An error response below 500: the request took no effect.
class Refused : public std::runtime_error {
 public:
  Refused(std::string code, const std::string& message) : std::runtime_error(message), code_(std::move(code)) {}

  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] bool throttled() const;
  [[nodiscard]] bool no_such_queue() const;

 private:
  std::string code_;
};

// Throws the failure again with a sentence added, and with the same exit status.
[[noreturn]] void rethrow_with(const std::exception& failure, std::string_view sentence);

// A server, and how to sign for it.
struct Peer {
  Origin origin;
  auth::Credentials credentials;
  std::string session_token;
  std::string_view variables;  // The prefix of those that hold the key.
  Trust trust;
};

// The source of a migration. Its key and region come only from the SLUICE_FROM_* environment variables.
Peer source_peer(const std::string& url, std::string_view flag);

// Empty unless the host is one of Amazon's for SQS or SNS.
std::string aws_region_of(const std::string& host);

// A client for one server's SQS, SNS and admin APIs. An error response is thrown as Refused or Unreachable, with the
// server's message.
class Session {
 public:
  // The key, region and CA bundle come only from the AWS_* environment variables, as does an empty `endpoint`.
  explicit Session(const std::string& endpoint);
  explicit Session(Peer peer);

  [[nodiscard]] const Origin& origin() const { return peer_.origin; }

  json::object sqs(std::string_view action, const json::object& input);
  json::object sns(std::string_view action, const json::object& input);

  // Asks the server for its account and region, which ARNs need.
  Location location();

  // `path` is under /admin/v1/, and percent-encoded.
  json::object admin(std::string_view method, const std::string& path, const Query& query = {}, std::string body = {});

 private:
  json::object exchange(http::Request& request);
  http::Response sign_and_send(http::Request& request, std::string_view service);
  [[noreturn]] void throw_refusal(const http::Response& response, const std::string& code, std::string reason) const;

  Peer peer_;
  Connection connection_;
};

// The admin API's path of a queue, or of something under it.
std::string queue_path(std::string_view queue, std::string_view rest = {});

std::string key_path(std::string_view id);

// Returns `query` plus the selector, as the admin API's `channel` or `prefix` parameter.
Query with_selector(const std::string& selector, Query query = {});

// Read members of a response. An absent member gives an empty value, or 0.
std::string text_at(const json::object& object, std::string_view name);
std::string text_at(const json::value& object, std::string_view name);
std::int64_t number_at(const json::value& object, std::string_view name);
const json::array& list_at(const json::value& object, std::string_view name);
void list_at(json::value&& temporary, std::string_view name) = delete;

// A member that maps names to strings. Other servers may give a value as a number, which becomes its text.
json::object texts_at(const json::value& object, std::string_view name);

}  // namespace sluice::remote
