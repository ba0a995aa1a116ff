// The three URLs that an envelope has.

#include <algorithm>
#include <initializer_list>

#include "api/sns/api.h"
#include "catalog/notary.h"
#include "http/query.h"
#include "http/response_head.h"

namespace sluice::sns {

bool is_link(const http::Request& request) {
  if (request.method != "GET" || request.path != "/") return false;
  if (request.header("Authorization") || request.header("X-Amz-Target")) return false;
  const std::vector<http::Parameter> given = http::split_query(request.query);
  const auto is = [&given](std::string_view action, std::initializer_list<std::string_view> names) {
    return std::ranges::equal(given, names, {}, &http::Parameter::name) && given.front().value == action;
  };
  return is("ConfirmSubscription", {"Action", "TopicArn", "Token"}) || is("Unsubscribe", {"Action", "SubscriptionArn"});
}

bool is_for_certificate(const http::Request& request) {
  return request.path.starts_with(certificate_path_prefix) && request.path.ends_with(certificate_path_suffix) &&
         request.method == "GET";
}

Task<http::Response> serve_certificate(const api::Context& context, const http::Request& request) {
  std::string_view id = request.path.substr(certificate_path_prefix.size());
  id.remove_suffix(certificate_path_suffix.size());
  try {
    if (!context.broker.current()) co_await context.broker.become_current();
  } catch (const Refusal&) {
    co_return http::plain_response(503, "The server cannot read its catalog.");
  }
  std::optional<std::string> certificate = find_certificate(context.broker.catalog(), id);
  if (!certificate) co_return http::plain_response(404, "There is no such certificate.");
  co_return http::Response{.content_type = "text/plain", .body = std::move(*certificate)};
}

}  // namespace sluice::sns
