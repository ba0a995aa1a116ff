#pragma once

#include <stdexcept>

#include "schema/calls.pb.h"

namespace sluice {

using pb::Outcome;

// A whole call was turned down: NO_SUCH_QUEUE, UNAVAILABLE or STORE_FULL. What concerns one entry is a value instead.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(Outcome outcome) : std::runtime_error(pb::Outcome_Name(outcome)), outcome_(outcome) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }

 private:
  Outcome outcome_;
};

}  // namespace sluice
