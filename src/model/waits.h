#pragma once

#include "base/time.h"
#include "schema/wire/calls.pb.h"

namespace sluice {

using Waits = google::protobuf::RepeatedPtrField<pb::Wait>;

// A message that nobody has polled for in this time lacks a consumer. Until then it only waits its turn.
constexpr Seconds unpolled_too_long{5};

// A summary names this many rules at most.
constexpr int rules_in_a_summary_max = 20;

// Adds to a summary, which has one entry for each reason and rule.
void add_to_summary(Waits& summary, const pb::Wait& more);

}  // namespace sluice
