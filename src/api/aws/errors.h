#pragma once

#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "auth/denial.h"
#include "model/invalid_input.h"
#include "model/refusal.h"

namespace sluice::aws {

// AWS names each error twice, and SDKs read both: boto3 picks the exception's class by one, and its code by the other.
struct ErrorKind {
  std::string_view json_type;
  std::string_view query_code;
  int status = 400;

  [[nodiscard]] constexpr bool sender_fault() const { return status < 500; }
  bool operator==(const ErrorKind&) const = default;
};

namespace errors {

constexpr ErrorKind invalid_parameter_value{"com.amazon.coral.service#InvalidParameterValueException",
                                            "InvalidParameterValue"};
constexpr ErrorKind missing_parameter{"com.amazon.coral.service#MissingRequiredParameterException", "MissingParameter"};
constexpr ErrorKind malformed_input{"com.amazon.coral.service#SerializationException", "MalformedInput"};
constexpr ErrorKind invalid_action{"com.amazon.coral.service#UnknownOperationException", "InvalidAction"};
constexpr ErrorKind missing_action{invalid_action.json_type, invalid_action.query_code, 404};

constexpr ErrorKind missing_token{"com.amazon.coral.service#MissingAuthenticationTokenException",
                                  "MissingAuthenticationToken", 403};
constexpr ErrorKind incomplete_signature{"com.amazon.coral.service#IncompleteSignatureException",
                                         "IncompleteSignature"};
constexpr ErrorKind unknown_key{"com.amazon.coral.service#UnrecognizedClientException", "InvalidClientTokenId", 403};
constexpr ErrorKind wrong_signature{"com.amazon.coral.service#InvalidSignatureException", "SignatureDoesNotMatch", 403};
constexpr ErrorKind access_denied{"com.amazon.coral.service#AccessDeniedException", "AccessDenied", 403};

constexpr ErrorKind queue_does_not_exist{"com.amazonaws.sqs#QueueDoesNotExist",
                                         "AWS.SimpleQueueService.NonExistentQueue"};
constexpr ErrorKind queue_name_exists{"com.amazonaws.sqs#QueueNameExists", "QueueAlreadyExists"};
constexpr ErrorKind queue_deleted_recently{"com.amazonaws.sqs#QueueDeletedRecently",
                                           "AWS.SimpleQueueService.QueueDeletedRecently"};
constexpr ErrorKind purge_in_progress{"com.amazonaws.sqs#PurgeQueueInProgress",
                                      "AWS.SimpleQueueService.PurgeQueueInProgress", 403};
constexpr ErrorKind request_throttled{"com.amazonaws.sqs#RequestThrottled", "RequestThrottled", 403};
constexpr ErrorKind resource_not_found{"com.amazonaws.sqs#ResourceNotFoundException", "ResourceNotFoundException", 404};
constexpr ErrorKind invalid_address{"com.amazonaws.sqs#InvalidAddress", "InvalidAddress", 404};
constexpr ErrorKind invalid_attribute_name{"com.amazonaws.sqs#InvalidAttributeName", "InvalidAttributeName"};
constexpr ErrorKind invalid_attribute_value{"com.amazonaws.sqs#InvalidAttributeValue", "InvalidAttributeValue"};
constexpr ErrorKind invalid_message_contents{"com.amazonaws.sqs#InvalidMessageContents", "InvalidMessageContents"};
constexpr ErrorKind receipt_handle_is_invalid{"com.amazonaws.sqs#ReceiptHandleIsInvalid", "ReceiptHandleIsInvalid",
                                              404};
constexpr ErrorKind over_limit{"com.amazonaws.sqs#OverLimit", "OverLimit", 403};

constexpr ErrorKind empty_batch{"com.amazonaws.sqs#EmptyBatchRequest", "AWS.SimpleQueueService.EmptyBatchRequest"};
constexpr ErrorKind too_many_entries{"com.amazonaws.sqs#TooManyEntriesInBatchRequest",
                                     "AWS.SimpleQueueService.TooManyEntriesInBatchRequest"};
constexpr ErrorKind invalid_entry_id{"com.amazonaws.sqs#InvalidBatchEntryId",
                                     "AWS.SimpleQueueService.InvalidBatchEntryId"};
constexpr ErrorKind entry_ids_not_distinct{"com.amazonaws.sqs#BatchEntryIdsNotDistinct",
                                           "AWS.SimpleQueueService.BatchEntryIdsNotDistinct"};
constexpr ErrorKind batch_too_long{"com.amazonaws.sqs#BatchRequestTooLong",
                                   "AWS.SimpleQueueService.BatchRequestTooLong"};
constexpr ErrorKind empty_value{"com.amazonaws.sqs#EmptyValue", "EmptyValue"};  // Only for one entry of a batch.

constexpr ErrorKind internal_failure{"com.amazonaws.sqs#InternalFailure", "InternalFailure", 500};
constexpr ErrorKind service_unavailable{"com.amazonaws.sqs#ServiceUnavailable", "ServiceUnavailable", 503};

}  // namespace errors

// Pass user text through excerpt() before putting it in the message.
class Error : public std::runtime_error {
 public:
  template <class... Arguments>
  Error(const ErrorKind& kind, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)), kind_(kind) {}

  static Error from(Outcome outcome);  // Any but OK.
  static Error from(const auth::Denial& denial);
  static Error from(const InvalidInput& invalid);
  static Error internal();

  [[nodiscard]] const ErrorKind& kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

Error missing_parameter(std::string_view name);
Error invalid_parameter(std::string_view name, std::string_view value, std::string_view reason);

inline void throw_unless_ok(Outcome outcome) {
  if (outcome != pb::OK) throw Error::from(outcome);
}

}  // namespace sluice::aws
