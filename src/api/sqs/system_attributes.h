#pragma once

#include <cstdint>
#include <string>

#include "broker/messages.h"
#include "sqs/call.h"

// What SQS itself says about a message, as opposed to the attributes that its sender chose.

namespace sluice::sqs {

// Stores the one that a sender may set, AWSTraceHeader, or failing that the request's X-Amzn-Trace-Id.
// Returns the raw MD5 of what `attributes` held, empty if nothing. Throws if they are invalid.
std::string store_trace_header(const Call& call, const json::object& attributes, pb::Body& body);

// Twenty digits, so that these sort alike as text and as numbers.
std::string sequence_number(MessageId id);

// Those that a receive asks for, in either of its two lists.
class SystemAttributeFilter {
 public:
  explicit SystemAttributeFilter(const json::object& input);

  [[nodiscard]] json::object read(const Call& call, const Delivery& delivery) const;

 private:
  std::uint32_t wanted_ = 0;  // A bit for each attribute.
};

}  // namespace sluice::sqs
