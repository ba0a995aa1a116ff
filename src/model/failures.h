#pragma once

#include <span>
#include <string_view>

#include "schema/stored/topics.pb.h"

// The one table of reasons why a subscription does not deliver a message.

namespace sluice {

using Cause = pb::Failure::Cause;

struct FailureKind {
  Cause cause;
  std::string_view name;  // For metrics and JSON.
  std::string_view sentence;
};

std::span<const FailureKind> all_failure_kinds();

// Any cause but NONE.
const FailureKind& kind_of(Cause cause);

// Whether a queue that refuses a delivery for this reason may take it later.
bool is_temporary(Cause cause);

}  // namespace sluice
