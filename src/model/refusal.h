#pragma once

#include <stdexcept>

#include "schema/wire/calls.pb.h"

namespace sluice {

using pb::Outcome;

// Thrown when a whole call fails: NO_SUCH_QUEUE, UNAVAILABLE or STORE_FULL. One entry's failure is returned instead.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(Outcome outcome) : std::runtime_error(pb::Outcome_Name(outcome)), outcome_(outcome) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }

 private:
  Outcome outcome_;
};

}  // namespace sluice
