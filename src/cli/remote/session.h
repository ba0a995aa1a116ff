#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "auth/sigv4.h"
#include "cli/remote/connection.h"

namespace sluice::remote {

namespace json = boost::json;

// A parameter with an empty value is left out.
using Query = std::map<std::string, std::string>;

// A client for one server's SQS and admin APIs. The key, region and CA bundle come only from the AWS_* environment
// variables. An error response is thrown as std::runtime_error, with the server's message.
class Session {
 public:
  // If `endpoint` is empty, it comes from the environment too.
  explicit Session(const std::string& endpoint);

  json::object sqs(std::string_view action, const json::object& input);

  // `path` is under /admin/v1/, and percent-encoded.
  json::object admin(std::string_view method, const std::string& path, const Query& query = {}, std::string body = {});

 private:
  json::object exchange(http::Request& request);

  Origin origin_;
  auth::Credentials credentials_;
  Connection connection_;
};

// The admin API's path of a queue, or of something under it.
std::string queue_path(std::string_view queue, std::string_view rest = {});

std::string key_path(std::string_view id);

// SQS's name for some channels of a queue, or for the queue if the selector is empty.
std::string channel_address(std::string_view queue, std::string_view selector);

// Returns `query` plus the selector, as the admin API's `channel` or `prefix` parameter.
Query with_selector(const std::string& selector, Query query = {});

// Read members of a response. An absent member gives an empty value, or 0.
std::string text_at(const json::value& object, std::string_view name);
std::int64_t number_at(const json::value& object, std::string_view name);
const json::array& list_at(const json::value& object, std::string_view name);
void list_at(json::value&& temporary, std::string_view name) = delete;

}  // namespace sluice::remote
