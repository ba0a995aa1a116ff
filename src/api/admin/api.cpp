#include "admin/api.h"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/url/parse.hpp>

#include "admin/operations.h"
#include "base/log.h"
#include "base/text.h"
#include "sqs/characters.h"

namespace sluice::admin {
namespace {

using auth::Permission;

constexpr std::string_view path_prefix = "/admin/v1/";

struct Route {
  std::string_view method;
  std::string_view pattern;     // Each * stands for one segment.
  std::string_view parameters;  // Those of the query, with spaces between.
  Task<json::object> (*operation)(const Call&);
  auth::Access access;
};

constexpr auth::Access watching_moves{Permission::inspect, "ListMessageMoveTasks"};
constexpr auth::Access starting_moves{Permission::manage, "StartMessageMoveTask"};
constexpr auth::Access cancelling_moves{Permission::manage, "CancelMessageMoveTask"};

constexpr std::array routes{
    Route{"GET", "server", "", get_server, auth::listing},
    Route{"GET", "openapi.json", "", get_description, auth::listing},
    Route{"GET", "nodes", "", list_nodes, auth::configuring},
    Route{"GET", "queues", "search order hidden limit after", list_queues, auth::inspecting},
    Route{"GET", "queues/*", "", get_queue, auth::inspecting},
    Route{"GET", "queues/*/channels", "channel prefix order limit", rank_channels, auth::inspecting},
    Route{"GET", "queues/*/rules", "", list_rules, auth::inspecting},
    Route{"PATCH", "queues/*/rules", "channel prefix", change_rule, auth::configuring},
    Route{"GET", "queues/*/messages", "channel state limit after", peek_messages, auth::receiving},
    Route{"DELETE", "queues/*/messages", "channel prefix", purge_queue, auth::purging},
    Route{"GET", "queues/*/redrives", "", list_redrives, watching_moves},
    Route{"POST", "queues/*/redrives", "destination perSecond", start_redrive, starting_moves},
    Route{"DELETE", "queues/*/redrives/*", "", cancel_redrive, cancelling_moves},
};

// The segments that the stars stand for.
std::optional<std::vector<std::string>> match(std::string_view pattern, const boost::urls::url_view& url) {
  std::vector<std::string> arguments;
  const auto segments = url.segments();
  for (auto segment = std::next(segments.begin(), 2); segment != segments.end(); ++segment) {
    const std::string_view expected = take_piece(pattern, '/');
    if (expected.empty() || (expected != "*" && expected != *segment)) return std::nullopt;
    if (expected == "*") arguments.push_back(*segment);
  }
  return pattern.empty() ? std::optional(arguments) : std::nullopt;
}

const Route& find_route(std::string_view method, const boost::urls::url_view& url) {
  bool path_known = false;
  for (const Route& route : routes) {
    if (!match(route.pattern, url)) continue;
    if (route.method == method) return route;
    path_known = true;
  }
  if (path_known) throw Error(errors::method_not_allowed, "This path does not take {}.", sqs::excerpt(method));
  throw Error(errors::not_found, "There is no such route. {}openapi.json lists them.", path_prefix);
}

bool takes_parameter(const Route& route, std::string_view name) {
  for (std::string_view names = route.parameters; !names.empty();) {
    if (take_piece(names, ' ') == name) return true;
  }
  return false;
}

// Strict, since a purge that overlooked a misspelt or empty `channel` would take the whole queue.
std::map<std::string, std::string, std::less<>> read_query(const Route& route, const boost::urls::url_view& url) {
  std::map<std::string, std::string, std::less<>> query;
  if (url.encoded_query().empty()) return query;
  boost::urls::encoding_opts form;
  form.space_as_plus = true;
  for (const auto parameter : url.encoded_params()) {
    const std::string name = parameter.key.decode(form);
    const std::string value = parameter.value.decode(form);
    if (!takes_parameter(route, name))
      throw sqs::invalid_parameter(sqs::excerpt(name), value, "The route has no such parameter.");
    if (value.empty()) throw sqs::invalid_parameter(name, value, "It is empty.");
    if (!query.emplace(name, value).second) throw sqs::invalid_parameter(name, value, "It is given twice.");
  }
  return query;
}

http::Response json_answer(const json::object& body, int status = 200) {
  return {.status = status,
          .content_type = "application/json",
          .headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}},
          .body = json::serialize(body)};
}

http::Response error_answer(const Error& error) {
  const sqs::ErrorKind& kind = error.kind() == sqs::errors::queue_does_not_exist ? errors::no_such_queue : error.kind();
  return json_answer({{"code", kind.query_code}, {"message", error.what()}}, kind.status);
}

}  // namespace

Api::Api(Broker& broker, MoveTasks& move_tasks, const auth::Gate& gate, Options options)
    : broker_(broker), move_tasks_(move_tasks), gate_(gate), options_(std::move(options)) {}

bool Api::serves(const http::Request& request) { return request.path.starts_with(path_prefix); }

Task<http::Response> Api::handle(http::Request& request) {
  try {
    const auth::Caller caller = gate_.identify(request);
    caller.require_signature();
    const auto url = boost::urls::parse_origin_form(request.target);
    if (!url) throw Error(sqs::errors::malformed_input, "The path and query must be percent-encoded.");
    const Route& route = find_route(request.method, *url);
    const Call call{{broker_, move_tasks_, options_.sqs, request, caller, route.access, {}},
                    options_,
                    match(route.pattern, *url).value(),
                    read_query(route, *url)};
    // The rest is wanted most when the database is down.
    if (route.pattern.starts_with("queues") && !broker_.current()) co_await broker_.become_current();
    const json::object output = co_await route.operation(call);
    co_return json_answer(output);
  } catch (const Error& error) {
    co_return error_answer(error);
  } catch (const auth::Denial& denial) {
    co_return error_answer(sqs::to_error(denial));
  } catch (const Refusal& refusal) {
    co_return error_answer(sqs::to_error(refusal.outcome()));
  } catch (const std::exception& failure) {
    log_error(fmt::format("An admin request failed: {}", failure.what()));
    co_return error_answer(Error(sqs::errors::internal_failure, "The request failed. The server's log has the cause."));
  }
}

}  // namespace sluice::admin
