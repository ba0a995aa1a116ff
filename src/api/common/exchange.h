#pragma once

#include <exception>
#include <string_view>
#include <utility>

#include "api/common/call.h"
#include "api/common/standing.h"
#include "model/invalid_input.h"
#include "model/refusal.h"
#include "telemetry/log.h"
#include "telemetry/timings.h"

namespace sluice::api {

// Converts any exception to one API's error type. `Error` needs a static from() for each type below, and internal().
template <class Error>
Error translate(const std::exception& failure, std::string_view api) {
  if (const auto* own = dynamic_cast<const Error*>(&failure)) return *own;
  if (const auto* denial = dynamic_cast<const auth::Denial*>(&failure)) return Error::from(*denial);
  if (const auto* refusal = dynamic_cast<const Refusal*>(&failure)) return Error::from(refusal->outcome());
  if (const auto* invalid = dynamic_cast<const InvalidInput*>(&failure)) return Error::from(*invalid);
  log_error(fmt::format("A request to the {} API failed: {}", api, failure.what()));
  return Error::internal();
}

struct Operation {
  auth::Access access;
  bool needs_catalog = true;  // If so, the request waits until this node's catalog is up to date.
};

// The base of each front end's per-request class. The derived class may replace these defaults, and must add:
//   Error                          its error type, as translate() describes
//   name()                         the API's name, for the log and the audit trail
//   route(request) -> Operation    parses enough to know the operation, or throws
//   run(call) -> Task              does the work
//   refuse(error) -> Response
struct Exchange {
  static auth::Caller identify(const auth::Gate& gate, const http::Request& request) {
    auth::Caller caller = gate.identify(request);
    caller.require_signature();
    return caller;
  }

  static ApiTimings* api_timings() { return nullptr; }

  // Turns the result of run() into the response.
  static http::Response answer(http::Response response) { return response; }

  // Called for errors too.
  static void add_headers(const http::Request& /*request*/, http::Response& /*response*/) {}
};

// Whether a node that may have missed a change to the catalog could be wrong about who is calling.
template <class FrontEnd>
bool identity_needs_catalog(const auth::Gate& gate, const http::Request& request) {
  try {
    const auth::Caller caller = FrontEnd::identify(gate, request);
    return caller.key() && caller.key()->managed;
  } catch (const auth::Denial& denial) {
    return denial.cause() == auth::Denial::Cause::unknown_key || denial.cause() == auth::Denial::Cause::wrong_signature;
  }
}

// The steps that every HTTP request goes through. This is a template, and not a virtual base, so that a parked poll
// holds all its state in one coroutine frame.
template <class FrontEnd, class... Arguments>
Task<http::Response> handle(const Context& context, http::Request& request, const Arguments&... arguments) {
  FrontEnd exchange(arguments...);
  RequestTimer timer;
  http::Response response;
  try {
    const bool behind = !context.broker.current();
    if (behind && identity_needs_catalog<FrontEnd>(context.gate, request)) co_await context.broker.become_current();
    const auth::Caller caller = exchange.identify(context.gate, request);
    const Operation operation = exchange.route(request);
    timer.set_action(operation.access.action);
    const Call call{context, request, caller, operation.access, exchange.name()};
    if (behind && operation.needs_catalog) {
      co_await context.broker.become_current();
      require_standing(call);
    }
    const bool reads_messages = operation.access.action == auth::receiving.action;
    std::optional<auth::KeyWatch> watch;
    if (reads_messages) watch_standing(call, watch);
    auto result = co_await exchange.run(call);
    if (watch && caller.key()->managed && !context.broker.current()) co_await context.broker.become_current();
    if (reads_messages) require_standing(call);  // If this throws, the request's undo gives the messages back.
    response = exchange.answer(std::move(result));
  } catch (const std::exception& failure) {
    response = exchange.refuse(translate<typename FrontEnd::Error>(failure, exchange.name()));
  }
  exchange.add_headers(request, response);
  timer.finish(exchange.api_timings(), response.status);
  co_return response;
}

}  // namespace sluice::api
