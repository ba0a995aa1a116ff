#include "api/oci/api.h"

#include <array>
#include <optional>

#include <fmt/format.h>

#include "api/common/exchange.h"
#include "api/common/routes.h"
#include "api/oci/operations.h"
#include "base/random.h"
#include "crypto/primitives.h"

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
    Route{"POST", "queues/*/messages", put_messages, auth::sending.on_any_channel()},
    Route{"GET", "queues/*/messages", get_messages, auth::receiving},
    Route{"DELETE", "queues/*/messages/*", delete_message, auth::deleting},
    Route{"PUT", "queues/*/messages/*", update_message, auth::changing_visibility},
    Route{"POST", "queues/*/messages/actions/deleteMessages", delete_messages, auth::deleting},
    Route{"POST", "queues/*/messages/actions/updateMessages", update_messages, auth::changing_visibility},
    Route{"GET", "queues/*/stats", get_stats, auth::inspecting},
    Route{"GET", "queues/*/channels", list_channels, auth::inspecting},
    Route{"POST", "queues", create_queue, auth::creating},
    Route{"GET", "queues", list_queues, auth::listing},
    Route{"GET", "queues/*", get_queue, auth::inspecting.on_any_channel()},
    Route{"PUT", "queues/*", update_queue, auth::configuring},
    Route{"DELETE", "queues/*", delete_queue, auth::destroying},
    Route{"POST", "queues/*/actions/purge", purge_queue, auth::purging.on_any_channel()},
    Route{"POST", "queues/*/actions/changeCompartment", change_queue_compartment, auth::configuring},
    Route{"POST", "consumerGroups", create_consumer_group, auth::configuring},
    Route{"GET", "consumerGroups", list_consumer_groups, auth::listing},
    Route{"GET", "consumerGroups/*", get_consumer_group, auth::inspecting.on_any_channel()},
    Route{"PUT", "consumerGroups/*", update_consumer_group, auth::configuring},
    Route{"DELETE", "consumerGroups/*", delete_consumer_group, auth::configuring},
    Route{"GET", "workRequests", list_work_requests, auth::listing},
    Route{"GET", "workRequests/*", get_work_request, auth::inspecting},
    Route{"GET", "workRequests/*/errors", list_work_request_errors, auth::inspecting},
    Route{"GET", "workRequests/*/logs", list_work_request_logs, auth::inspecting},
};

// Skips all leading slashes, because the SDKs send two if their endpoint ends in a slash.
std::optional<std::string_view> path_after_version(std::string_view path) {
  while (path.starts_with('/')) path.remove_prefix(1);
  if (take_piece(path, '/') != api_version) return std::nullopt;
  return path;
}

class OciExchange : public api::Exchange {
 public:
  using Error = oci::Error;

  static std::string_view name() { return "OCI"; }
  static ApiTimings* api_timings() { return &timings().oci; }

  api::Operation route(const http::Request& request) {
    std::string_view path = path_after_version(request.path).value_or("");
    if (path.ends_with('/')) path.remove_suffix(1);
    match_ = api::find_route<Route>(routes, request.method, path);
    if (match_.wrong_method)
      throw Error(405, "MethodNotAllowed", fmt::format("This path does not take {} requests.", request.method));
    if (!match_.route) throw not_found("operation");
    return {match_.route->access};
  }

  Task<http::Response> run(const api::Call& call) {
    return match_.route->operation(call_.emplace(call, std::move(match_.arguments)));
  }

  static http::Response refuse(const Error& error) {
    return json_response({{"code", error.code()}, {"message", error.what()}}, error.status());
  }

  static void add_headers(const http::Request& request, http::Response& response) {
    thread_local Random random(secure_random_number());
    const std::string_view given = request.header("opc-request-id").value_or("").substr(0, client_request_id_bytes_max);
    response.headers.emplace_back("opc-request-id",
                                  fmt::format("{}/{:016X}{:016X}/{:016X}{:016X}", given, random.next(), random.next(),
                                              random.next(), random.next()));
  }

 private:
  api::Match<Route> match_;
  std::optional<Call> call_;
};

}  // namespace

bool serves(const http::Request& request) { return path_after_version(request.path).has_value(); }

Task<http::Response> handle(const api::Context& context, http::Request& request) {
  return api::handle<OciExchange>(context, request);
}

}  // namespace sluice::oci
