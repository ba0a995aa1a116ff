#include "api/sns/faults.h"

#include <array>
#include <utility>

namespace sluice::sns {
namespace {

constexpr auto restated_kinds = std::to_array<std::pair<ErrorKind, ErrorKind>>({
    {errors::invalid_parameter_value, faults::invalid},
    {errors::missing_parameter, faults::invalid},
    {errors::malformed_input, faults::invalid},
    {errors::invalid_attribute_name, faults::invalid},
    {errors::invalid_attribute_value, faults::invalid},
    {errors::over_limit, faults::invalid},
    {errors::access_denied, faults::unauthorized},
    {errors::empty_batch, {.query_code = "EmptyBatchRequest"}},
    {errors::too_many_entries, {.query_code = "TooManyEntriesInBatchRequest"}},
    {errors::invalid_entry_id, {.query_code = "InvalidBatchEntryId"}},
    {errors::entry_ids_not_distinct, {.query_code = "BatchEntryIdsNotDistinct"}},
    {errors::batch_too_long, {.query_code = "BatchRequestTooLong"}},
    {errors::internal_failure, {.query_code = "InternalError", .status = 500}},
});

}  // namespace

Error invalid(std::string_view parameter, std::string_view reason) {
  return {faults::invalid, "Invalid parameter: {} Reason: {}", parameter, reason};
}

Error no_topic(const ErrorKind& kind) { return {kind, "Topic does not exist"}; }
Error no_subscription() { return {faults::not_found, "Subscription does not exist"}; }

Error restate(const Error& error) {
  if (error.kind() == errors::queue_does_not_exist) return no_topic();
  if (error.kind() == errors::request_throttled) {
    return {faults::throttled,
            "The message would exceed a MaxSendsPerSecond of the topic, or deliveries are too far behind. Try again."};
  }
  for (const auto& [shared, own] : restated_kinds) {
    if (error.kind() == shared) return {own, "{}", error.what()};
  }
  return error;
}

}  // namespace sluice::sns
