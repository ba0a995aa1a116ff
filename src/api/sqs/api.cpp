#include "sqs/api.h"

#include <exception>
#include <utility>

#include <boost/json/monotonic_resource.hpp>
#include <fmt/core.h>

#include "base/log.h"
#include "base/timings.h"
#include "sqs/actions.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/json_protocol.h"
#include "sqs/query_protocol.h"
#include "sqs/uuid.h"

namespace sluice::sqs {
namespace {

// With room for the request's text as well, most calls build their trees in one allocation.
constexpr std::size_t tree_overhead_bytes = 512;

}  // namespace

Api::Api(Broker& broker, MoveTasks& move_tasks, const auth::Gate& gate, Options options)
    : broker_(broker), move_tasks_(move_tasks), gate_(gate), options_(std::move(options)) {}

Task<http::Response> Api::handle(http::Request& request) {
  RequestTimer timer(timings().sqs);
  const Uuid request_id = random_uuid();
  const auto target = request.header("X-Amz-Target");
  const auto refuse = [&](const Error& error) {
    return target ? json_response(error) : xml_response(error, request_id.text());
  };
  http::Response response;
  try {
    const auth::Caller caller = gate_.identify(request);
    json::monotonic_resource memory(request.body.size() + tree_overhead_bytes);
    const ActionRequest asked =
        target ? parse_json_request(request, *target, &memory) : parse_query_request(request, &memory);
    const std::unique_ptr<Result> result =
        target ? std::make_unique<JsonResult>() : make_xml_result(asked.action, request_id.text());
    const Call call{broker_, move_tasks_, options_,    request, caller, asked.action.access,
                    &memory, !target,     result.get()};
    timer.set_action(call.access.action);
    check_types(asked.input);
    if (!broker_.current()) co_await broker_.become_current();
    const json::object output = co_await asked.action.run(call, asked.input);
    for (const auto& member : output) result->add_tree(member.key(), member.value());
    response = result->finish();
  } catch (const Error& error) {
    response = refuse(error);
  } catch (const auth::Denial& denial) {
    response = refuse(to_error(denial));
  } catch (const Refusal& refusal) {
    response = refuse(to_error(refusal.outcome()));
  } catch (const std::exception& failure) {
    log_error(fmt::format("An SQS request failed: {}", failure.what()));
    response = refuse(Error(errors::internal_failure, "The request failed. The server's log has the cause."));
  }
  response.headers.emplace_back("x-amzn-RequestId", request_id.text());
  timer.finish(response.status);
  co_return response;
}

}  // namespace sluice::sqs
