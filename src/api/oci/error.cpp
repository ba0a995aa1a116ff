#include "api/oci/error.h"

#include <fmt/format.h>

namespace sluice::oci {

Error invalid_parameter(std::string_view name, std::string_view requirement) {
  return {400, "InvalidParameter", fmt::format("{} {}.", name, requirement)};
}

Error missing_parameter(std::string_view name) {
  return {400, "MissingParameter", fmt::format("{} is required.", name)};
}

// Never 429 or 5xx: those trip the SDKs' circuit breakers, which then block the calls that would make room.
Error limit_exceeded(const std::string& message) { return {400, "LimitExceeded", message}; }

Error channel_full(std::string_view channel) {
  return limit_exceeded(fmt::format("Channel {} has used its share of the queue.", channel));
}

Error not_found(std::string_view noun) {
  return {404, "NotAuthorizedOrNotFound", fmt::format("There is no such {}.", noun)};
}

Error Error::internal() { return {500, "InternalServerError", "The server failed. Its log has the cause."}; }

Error Error::from(const auth::Denial& denial) {
  if (denial.cause() == auth::Denial::Cause::not_permitted) return {404, "NotAuthorizedOrNotFound", denial.what()};
  return {401, "NotAuthenticated", denial.what()};
}

Error Error::from(Outcome outcome) {
  switch (outcome) {
    case pb::NO_SUCH_QUEUE: return not_found("queue");
    case pb::UNAVAILABLE:
      return {503, "ServiceUnavailable", "The queue's store is unavailable. The call may have taken effect."};
    case pb::STORE_FULL: return limit_exceeded("The server's storage is full.");
    case pb::MEMORY_FULL: return limit_exceeded(std::string(memory_full_message));
    case pb::QUEUE_FULL: return limit_exceeded("The queue is full.");
    case pb::CHANNEL_FULL: return limit_exceeded("The channel has used its share of the queue.");
    // Not 429, on which the SDKs' circuit breaker would stop the sends of every other channel too.
    case pb::THROTTLED:
      return limit_exceeded("The messages would exceed the MaxSendsPerSecond of a channel or branch.");
    case pb::DELAY_TOO_LONG:
      return invalid_parameter("The queue's DelaySeconds",
                               "is not less than its retention, so messages would expire unseen");
    case pb::RECEIPT_INVALID: return invalid_parameter("The receipt", "is not one that this queue gave out");
    case pb::CHANNEL_FORBIDDEN: return {404, "NotAuthorizedOrNotFound", std::string(channel_forbidden_message)};
    case pb::RECEIPT_EXPIRED: return invalid_parameter("The receipt", "has expired");
    case pb::RECEIPT_SUPERSEDED: return invalid_parameter("The receipt", "is stale: the message was delivered again");
    case pb::MESSAGE_GONE: return invalid_parameter("The receipt", "names a message that is no longer in the queue");
    case pb::LEASE_TOO_LONG: return invalid_parameter("visibilityInSeconds", "is too long for this message");
    case pb::OK:
    case pb::Outcome_INT_MIN_SENTINEL_DO_NOT_USE_:
    case pb::Outcome_INT_MAX_SENTINEL_DO_NOT_USE_: break;
  }
  return Error::internal();
}

}  // namespace sluice::oci
