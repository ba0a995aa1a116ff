#pragma once

#include <stdexcept>
#include <string_view>

#include "schema/wire/calls.pb.h"

namespace sluice {

using pb::Outcome;

constexpr std::string_view memory_full_message =
    "The server has no memory left for this: the queue, the catalog or the connections have used their share. "
    "Try again once it holds less, or raise its --memory-bytes.";

constexpr std::string_view channel_forbidden_message =
    "The caller is not authorized to do this in the channel of the receipt's message.";

// Thrown when a whole call fails: NO_SUCH_QUEUE, UNAVAILABLE, STORE_FULL or MEMORY_FULL. One entry's failure is
// returned instead.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(Outcome outcome) : std::runtime_error(pb::Outcome_Name(outcome)), outcome_(outcome) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }

 private:
  Outcome outcome_;
};

}  // namespace sluice
