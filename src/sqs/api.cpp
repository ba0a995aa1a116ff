#include "sqs/api.h"

#include <exception>
#include <utility>

#include <boost/json/monotonic_resource.hpp>
#include <fmt/core.h>

#include "base/log.h"
#include "sqs/actions.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/json_protocol.h"
#include "sqs/uuid.h"

namespace sluice::sqs {
namespace {

// With room for the request's text as well, most calls build both of their trees in one allocation.
constexpr std::size_t tree_overhead_bytes = 2048;

}  // namespace

Api::Api(Broker& broker, Options options) : broker_(broker), options_(std::move(options)) {}

Task<http::Response> Api::handle(http::Request& request) {
  http::Response response;
  try {
    json::monotonic_resource memory(request.body.size() + tree_overhead_bytes);
    const Call call{broker_, options_, request, &memory};
    const Action& action = find_action(json_action_name(request));
    const json::object input = parse_json_input(request.body, call.memory);
    check_types(input);
    const json::object output = co_await action.run(call, input);
    response = json_response(output);
  } catch (const Error& error) {
    response = json_response(error);
  } catch (const Refusal& refusal) {
    response = json_response(to_error(refusal.outcome()));
  } catch (const std::exception& failure) {
    log_error(fmt::format("An SQS request failed: {}", failure.what()));
    response = json_response(Error(errors::internal_failure, "The request failed. The server's log has the cause."));
  }
  response.headers.emplace_back("x-amzn-RequestId", random_uuid().text());
  co_return response;
}

}  // namespace sluice::sqs
