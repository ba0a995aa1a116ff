#pragma once

#include <cstddef>
#include <limits>
#include <string>

#include <google/protobuf/message_lite.h>

#include "base/check.h"

// Protobuf's own calls give an empty string for a message that is too large, and that reads back as an empty message.
// So all serialisation goes through these, which stop the process instead.

namespace sluice {

// A caller whose message has no smaller bound must compare its size with this first.
constexpr std::size_t serialized_bytes_max = std::numeric_limits<int>::max();

inline void append_serialized(std::string& bytes, const google::protobuf::MessageLite& message) {
  require(message.AppendToString(&bytes));
}

inline std::string serialize(const google::protobuf::MessageLite& message) {
  std::string bytes;
  append_serialized(bytes, message);
  return bytes;
}

}  // namespace sluice
