#include "api/admin/api.h"

#include <array>

#include <boost/json/serialize.hpp>
#include <boost/url/parse.hpp>

#include "api/admin/operations.h"
#include "api/common/exchange.h"
#include "api/common/routes.h"

namespace sluice::admin {
namespace {

using auth::Permission;

constexpr std::string_view path_prefix = "/admin/v1/";

struct Route {
  std::string_view method;
  std::string_view pattern;     // Each * stands for one segment.
  std::string_view parameters;  // The allowed query parameters, separated by spaces.
  Task<json::object> (*operation)(const Call&);
  auth::Access access;
};

constexpr auth::Access watching_moves{Permission::inspect, "ListMessageMoveTasks"};
constexpr auth::Access cancelling_moves{Permission::manage, "CancelMessageMoveTask"};

constexpr std::array routes{
    Route{"GET", "server", "", get_server, auth::listing},
    Route{"GET", "openapi.json", "", get_description, auth::listing},
    Route{"GET", "nodes", "", list_nodes, auth::configuring},
    Route{"GET", "audit", "queue limit after", list_audit_entries, auth::inspecting.on_any_channel()},
    Route{"GET", "keys", "search limit after", list_keys, auth::configuring},
    Route{"POST", "keys", "", create_key, auth::configuring},
    Route{"DELETE", "keys/*", "", revoke_key, auth::configuring},
    Route{"GET", "topics", "search limit after", list_topics, auth::inspecting.on_any_channel()},
    Route{"GET", "subscriptions", "topic search limit after", list_subscriptions, listing_subscriptions},
    Route{"GET", "queues", "search order hidden limit after", list_queues, auth::inspecting.on_any_channel()},
    Route{"GET", "queues/*", "", get_queue, auth::inspecting.on_any_channel()},
    Route{"GET", "queues/*/counts", "channel prefix hidden everywhere olderThan", count_messages, auth::inspecting},
    Route{"GET", "queues/*/channels", "channel prefix order branches limit", rank_channels, auth::inspecting},
    Route{"GET", "queues/*/history", "minutes", get_history, inspecting_all},
    Route{"GET", "queues/*/rules", "", list_rules, auth::inspecting.on_any_channel()},
    Route{"PATCH", "queues/*/rules", "channel prefix", change_rule, auth::configuring},
    Route{"GET", "queues/*/messages", "channel prefix state id contains attribute.NAME everywhere explain limit after",
          peek_messages, auth::receiving},
    Route{"DELETE", "queues/*/messages", "channel prefix everywhere", purge_queue, auth::purging},
    Route{"DELETE", "queues/*/messages/*", "channel prefix after", remove_message, auth::purging},
    Route{"POST", "queues/*/messages/*/release", "channel prefix after", release_message, auth::purging},
    Route{"POST", "queues/*/messages/*/redrive", "channel prefix after destination", redrive_message, starting_moves},
    Route{"POST", "queues/*/release", "channel prefix", release_channels, auth::purging},
    Route{"GET", "queues/*/waits", "channel prefix", explain_waits, auth::inspecting},
    Route{"POST", "queues/*/messages", "", import_messages, auth::sending.on_any_channel()},
    Route{"GET", "queues/*/redrives", "", list_redrives, watching_moves},
    Route{"POST", "queues/*/redrives", "channel prefix destination perSecond", start_redrive, starting_moves},
    Route{"DELETE", "queues/*/redrives/*", "", cancel_redrive, cancelling_moves},
};

// In a route's list, NAME after a period stands for any text.
bool takes_parameter(const Route& route, std::string_view given) {
  const std::size_t period = given.find('.');
  const bool is_member = period != std::string_view::npos && period + 1 < given.size();
  const std::string name = is_member ? fmt::format("{}.NAME", given.substr(0, period)) : std::string(given);
  for (std::string_view names = route.parameters; !names.empty();) {
    if (take_piece(names, ' ') == name) return true;
  }
  return false;
}

// Strict, since a purge that overlooked a misspelt or empty `channel` would take the whole queue.
std::map<std::string, std::string, std::less<>> read_query(const Route& route, std::string_view text) {
  std::map<std::string, std::string, std::less<>> query;
  for (const http::Parameter& parameter : http::split_query(text)) {
    const std::string name = http::decode_query_text(parameter.name).value();
    const std::string value = http::decode_query_text(parameter.value).value();
    if (!takes_parameter(route, name))
      throw aws::invalid_parameter(excerpt(name), value, "The route has no such parameter.");
    if (value.empty()) throw aws::invalid_parameter(name, value, "It is empty.");
    if (!query.emplace(name, value).second) throw aws::invalid_parameter(name, value, "It is given twice.");
  }
  return query;
}

class AdminExchange : public api::Exchange {
 public:
  using Error = aws::Error;

  explicit AdminExchange(const Options& options) : options_(options) {}

  static std::string_view name() { return "admin"; }

  api::Operation route(const http::Request& request) {
    if (!boost::urls::parse_origin_form(request.target))
      throw Error(aws::errors::malformed_input, "The path and query must be percent-encoded.");
    match_ = api::find_route<Route>(routes, request.method, request.path.substr(path_prefix.size()));
    if (match_.wrong_method)
      throw Error(errors::method_not_allowed, "This path does not take {}.", excerpt(request.method));
    if (!match_.route)
      throw Error(errors::not_found, "There is no such route. {}openapi.json lists them.", path_prefix);
    // These three must answer during a database outage, to help diagnose it.
    const std::string_view pattern = match_.route->pattern;
    return {match_.route->access, pattern != "server" && pattern != "openapi.json" && pattern != "nodes"};
  }

  Task<json::object> run(const api::Call& call) {
    return match_.route->operation(
        call_.emplace(Call{call, options_, match_.arguments, read_query(*match_.route, call.request.query)}));
  }

  static http::Response answer(const json::object& body, int status = 200) {
    return {.status = status,
            .content_type = "application/json",
            .headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}},
            .body = json::serialize(body)};
  }

  static http::Response refuse(const Error& error) {
    const aws::ErrorKind& kind =
        error.kind() == aws::errors::queue_does_not_exist ? errors::no_such_queue : error.kind();
    return answer({{"code", kind.query_code}, {"message", error.what()}}, kind.status);
  }

 private:
  const Options& options_;
  api::Match<Route> match_;
  std::optional<Call> call_;
};

}  // namespace

bool serves(const http::Request& request) { return request.path.starts_with(path_prefix); }

Task<http::Response> handle(const api::Context& context, http::Request& request, const Options& options) {
  return api::handle<AdminExchange>(context, request, options);
}

}  // namespace sluice::admin
