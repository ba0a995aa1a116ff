#pragma once

#include "api/aws/input.h"

// SNS's errors. It has no JSON protocol, so each has only one name.

namespace sluice::sns {

using namespace aws;

namespace faults {

constexpr ErrorKind invalid{.query_code = "InvalidParameter"};
constexpr ErrorKind invalid_attribute{.query_code = "ParameterValueInvalid"};
constexpr ErrorKind validation{.query_code = "ValidationError"};
constexpr ErrorKind too_many_tags{.query_code = "TagLimitExceeded"};
constexpr ErrorKind unauthorized{.query_code = "AuthorizationError", .status = 403};
constexpr ErrorKind too_many_topics{.query_code = "TopicLimitExceeded", .status = 403};
constexpr ErrorKind too_many_subscriptions{.query_code = "SubscriptionLimitExceeded", .status = 403};
constexpr ErrorKind not_found{.query_code = "NotFound", .status = 404};
constexpr ErrorKind resource_not_found{.query_code = "ResourceNotFound", .status = 404};
constexpr ErrorKind throttled{.query_code = "Throttled", .status = 429};

}  // namespace faults

Error invalid(std::string_view parameter, std::string_view reason);
Error no_topic(const ErrorKind& kind = faults::not_found);
Error no_subscription();

// The Service's hook.
Error restate(const Error& error);

// Runs `step`, and reports a limit that it meets with this error.
template <class Step>
void with_limit_as(const ErrorKind& kind, Step step) {
  try {
    step();
  } catch (const InvalidInput& refused) {
    if (refused.kind() != InvalidInput::over_limit) throw;
    throw Error(kind, "{}", refused.what());
  }
}

}  // namespace sluice::sns
