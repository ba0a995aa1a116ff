#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "auth/sigv4.h"
#include "client/connection.h"

namespace sluice::client {

namespace json = boost::json;

// A parameter with an empty value is left out.
using Query = std::map<std::string, std::string>;

// One server's SQS and admin APIs. The key, the region and the certificates to trust come from AWS's variables, and
// from nowhere else. A refusal is thrown as std::runtime_error, in the server's words.
class Session {
 public:
  // An empty endpoint is taken from the variables too.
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

// SQS's name for some channels of a queue, or for the queue if the selector is empty.
std::string channel_address(std::string_view queue, std::string_view selector);

// The admin API's way to say a selector, added to `query`.
Query with_selector(const std::string& selector, Query query = {});

// Members of an answer. One that is absent is empty, or 0.
std::string text_at(const json::value& object, std::string_view name);
std::int64_t number_at(const json::value& object, std::string_view name);
const json::array& list_at(const json::value& object, std::string_view name);
void list_at(json::value&& temporary, std::string_view name) = delete;

}  // namespace sluice::client
