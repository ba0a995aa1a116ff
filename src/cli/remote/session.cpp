#include "cli/remote/session.h"

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

#include "cli/remote/commands.h"
#include "model/characters.h"
#include "model/names.h"

namespace sluice::remote {
namespace {

std::string first_variable(std::initializer_list<const char*> names, const char* fallback = "") {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value && *value != '\0') return value;
  }
  return fallback;
}

Origin find_origin(std::string endpoint) {
  if (endpoint.empty())
    endpoint = first_variable({"AWS_ENDPOINT_URL_SQS", "AWS_ENDPOINT_URL"}, "http://127.0.0.1:9324");
  const auto url = boost::urls::parse_absolute_uri(endpoint);
  if (!url || (url->scheme() != "http" && url->scheme() != "https") || url->encoded_host().empty() ||
      url->has_userinfo() || url->encoded_path().size() > 1 || url->has_query() ||
      (url->has_port() && url->port_number() == 0)) {
    throw std::runtime_error("the endpoint must be a scheme, a host and perhaps a port, such as http://127.0.0.1:9324");
  }
  const bool secure = url->scheme() == "https";
  const std::string usual_port = secure ? "443" : "80";
  return {.secure = secure,
          .host = url->host_address(),
          .port = url->has_port() ? std::string(url->port()) : usual_port,
          .authority = std::string(url->encoded_host_and_port())};
}

auth::Credentials find_credentials() {
  auth::Credentials found{.id = first_variable({"AWS_ACCESS_KEY_ID"}),
                          .secret = first_variable({"AWS_SECRET_ACCESS_KEY"}),
                          .region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1")};
  if (found.id.empty() != found.secret.empty()) {
    throw std::runtime_error("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together");
  }
  if (!found.id.empty() && (!is_token(found.id) || !is_token(found.region))) {
    throw std::runtime_error("AWS_ACCESS_KEY_ID and the region must be ASCII, with no space or line break");
  }
  return found;
}

std::string percent_encode(std::string_view text) { return boost::urls::encode(text, boost::urls::unreserved_chars); }

}  // namespace

Session::Session(const std::string& endpoint)
    : origin_(find_origin(endpoint)),
      credentials_(find_credentials()),
      connection_(origin_, first_variable({"AWS_CA_BUNDLE"})) {}

json::object Session::sqs(std::string_view action, const json::object& input) {
  const std::string target = fmt::format("AmazonSQS.{}", action);
  http::Request request{.method = "POST",
                        .target = "/",
                        .path = "/",
                        .headers = {{"Content-Type", "application/x-amz-json-1.0"}, {"X-Amz-Target", target}},
                        .body = json::serialize(input)};
  return exchange(request);
}

json::object Session::admin(std::string_view method, const std::string& path, const Query& query, std::string body) {
  std::string parameters;
  for (const auto& [name, value] : query) {
    if (!value.empty())
      parameters += fmt::format("{}{}={}", parameters.empty() ? "" : "&", percent_encode(name), percent_encode(value));
  }
  const std::string whole_path = "/admin/v1/" + path;
  const std::string target = parameters.empty() ? whole_path : whole_path + "?" + parameters;
  http::Request request{
      .method = method, .target = target, .path = whole_path, .query = parameters, .body = std::move(body)};
  return exchange(request);
}

json::object Session::exchange(http::Request& request) {
  request.headers.push_back({"Host", origin_.authority});
  std::vector<std::pair<std::string_view, std::string>> signature;
  if (!credentials_.id.empty()) {
    signature = auth::sign_sigv4(request, credentials_, std::chrono::floor<Millis>(std::chrono::system_clock::now()));
  }
  for (const auto& [name, value] : signature) request.headers.push_back({name, value});

  const http::Response response = connection_.exchange(request);
  boost::system::error_code error;
  json::value answer = json::parse(response.body, error);
  if (response.status == 200 && answer.is_object()) return std::move(answer.get_object());

  std::string reason = answer.is_object() ? text_at(answer, "message") + text_at(answer, "Message") : "";
  if (reason.empty()) {
    reason = fmt::format("{} answered {}: {}", origin_.authority, response.status,
                         excerpt(std::string_view(response.body).substr(0, response.body.find('\n'))));
  } else if (response.status == 403 && credentials_.id.empty()) {
    reason += " Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.";
  }
  if (response.status >= 500) throw Unreachable(reason);
  throw std::runtime_error(reason);
}

std::string queue_path(std::string_view queue, std::string_view rest) {
  return fmt::format("queues/{}{}", percent_encode(queue), rest);
}

std::string key_path(std::string_view id) { return "keys/" + percent_encode(id); }

std::string channel_address(std::string_view queue, std::string_view selector) {
  if (selector.empty()) return std::string(queue);
  const std::size_t suffix = is_fifo_name(queue) ? queue.rfind('.') : queue.size();
  if (suffix == queue.size() && is_fifo_name(selector)) {
    throw std::runtime_error("SQS cannot name a standard queue's channel that ends in .fifo; use a prefix");
  }
  return fmt::format("{}~{}{}", queue.substr(0, suffix), selector, queue.substr(suffix));
}

Query with_selector(const std::string& selector, Query query) {
  query.emplace(selector.ends_with('*') ? "prefix" : "channel", selector);
  return query;
}

std::string text_at(const json::value& object, std::string_view name) {
  const json::value* member = object.as_object().if_contains(name);
  return member ? std::string(member->as_string()) : "";
}

std::int64_t number_at(const json::value& object, std::string_view name) {
  const json::value* member = object.as_object().if_contains(name);
  return member ? member->to_number<std::int64_t>() : 0;
}

const json::array& list_at(const json::value& object, std::string_view name) {
  static const json::array none;
  const json::value* member = object.as_object().if_contains(name);
  return member ? member->as_array() : none;
}

}  // namespace sluice::remote
