#include "oci/api.h"

#include <algorithm>
#include <array>
#include <exception>
#include <optional>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "base/timings.h"
#include "oci/call.h"
#include "oci/error.h"
#include "oci/operations.h"

namespace sluice::oci {
namespace {

constexpr std::string_view api_version = "20210201";
constexpr std::size_t client_request_id_bytes_max = 256;

struct Route {
  std::string_view method;
  std::string_view pattern;  // Each * stands for one segment.
  Task<http::Response> (*operation)(Call&);
  auth::Access access;
};

constexpr std::array routes{
    Route{"POST", "queues/*/messages", put_messages, auth::sending},
    Route{"GET", "queues/*/messages", get_messages, auth::receiving},
    Route{"DELETE", "queues/*/messages/*", delete_message, auth::deleting},
    Route{"PUT", "queues/*/messages/*", update_message, auth::changing_visibility},
    Route{"POST", "queues/*/messages/actions/deleteMessages", delete_messages, auth::deleting},
    Route{"POST", "queues/*/messages/actions/updateMessages", update_messages, auth::changing_visibility},
    Route{"GET", "queues/*/stats", get_stats, auth::inspecting},
    Route{"GET", "queues/*/channels", list_channels, auth::inspecting},
    Route{"POST", "queues", create_queue, auth::creating},
    Route{"GET", "queues", list_queues, auth::listing},
    Route{"GET", "queues/*", get_queue, auth::inspecting},
    Route{"PUT", "queues/*", update_queue, auth::configuring},
    Route{"DELETE", "queues/*", delete_queue, auth::destroying},
    Route{"POST", "queues/*/actions/purge", purge_queue, auth::purging},
    Route{"POST", "queues/*/actions/changeCompartment", change_queue_compartment, auth::configuring},
    Route{"POST", "consumerGroups", create_consumer_group, auth::configuring},
    Route{"GET", "consumerGroups", list_consumer_groups, auth::listing},
    Route{"GET", "consumerGroups/*", get_consumer_group, auth::inspecting},
    Route{"PUT", "consumerGroups/*", update_consumer_group, auth::configuring},
    Route{"DELETE", "consumerGroups/*", delete_consumer_group, auth::configuring},
    Route{"GET", "workRequests", list_work_requests, auth::listing},
    Route{"GET", "workRequests/*", get_work_request, auth::inspecting},
    Route{"GET", "workRequests/*/errors", list_work_request_errors, auth::inspecting},
    Route{"GET", "workRequests/*/logs", list_work_request_logs, auth::inspecting},
};

// An endpoint given with a trailing slash makes the SDKs send two.
std::optional<std::string_view> path_after_version(std::string_view path) {
  while (path.starts_with('/')) path.remove_prefix(1);
  if (take_piece(path, '/') != api_version) return std::nullopt;
  return path;
}

// The segments that the stars stand for.
std::optional<std::vector<std::string_view>> match(std::string_view pattern, std::string_view path) {
  std::vector<std::string_view> arguments;
  while (!pattern.empty()) {
    const std::string_view expected = take_piece(pattern, '/');
    const std::string_view segment = take_piece(path, '/');
    if (segment.empty() || (expected != "*" && expected != segment)) return std::nullopt;
    if (expected == "*") arguments.push_back(segment);
  }
  if (!path.empty()) return std::nullopt;
  return arguments;
}

std::pair<const Route*, std::vector<std::string_view>> find_route(const http::Request& request) {
  const std::string_view path = path_after_version(request.path).value_or("");
  for (const Route& route : routes) {
    if (route.method != request.method) continue;
    if (auto arguments = match(route.pattern, path)) return {&route, std::move(*arguments)};
  }
  if (std::ranges::any_of(routes, [&](const Route& route) { return match(route.pattern, path).has_value(); })) {
    throw Error(405, "MethodNotAllowed", fmt::format("This path does not take {} requests.", request.method));
  }
  throw not_found("operation");
}

std::string make_request_id(const http::Request& request) {
  thread_local Random random(secure_random_number());
  return fmt::format("{}/{:016X}{:016X}/{:016X}{:016X}",
                     request.header("opc-request-id").value_or("").substr(0, client_request_id_bytes_max),
                     random.next(), random.next(), random.next(), random.next());
}

http::Response error_response(const Error& error) {
  return json_response({{"code", error.code()}, {"message", error.what()}}, error.status());
}

}  // namespace

bool Api::serves(const http::Request& request) { return path_after_version(request.path).has_value(); }

Task<http::Response> Api::handle(http::Request& request) {
  RequestTimer timer(timings().oci);
  http::Response response;
  try {
    auth::Caller caller = gate_.identify(request);
    caller.require_signature();
    const auto found = find_route(request);
    timer.set_action(found.first->access.action);
    if (!broker_.current()) co_await broker_.become_current();
    Call call(broker_, options_, request, found.second, std::move(caller), found.first->access);
    response = co_await found.first->operation(call);
  } catch (const Error& error) {
    response = error_response(error);
  } catch (const auth::Denial& denial) {
    response = error_response(error_for(denial));
  } catch (const Refusal& refusal) {
    response = error_response(error_for(refusal.outcome()));
  } catch (const std::exception& failure) {
    log_error(fmt::format("An OCI request failed: {}", failure.what()));
    response = error_response(internal_error());
  }
  response.headers.emplace_back("opc-request-id", make_request_id(request));
  timer.finish(response.status);
  co_return response;
}

}  // namespace sluice::oci
