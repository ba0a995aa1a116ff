#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "schema/calls.pb.h"

namespace sluice::cluster {

// Zero unless the command is a Receive or Watch that may park.
inline Millis wait_of(const pb::Command& command) {
  return Millis{command.has_watch() ? command.watch().wait_millis() : command.receive().wait_millis()};
}

// The name by which a command that may park can be withdrawn.
inline std::optional<std::uint64_t> parking_id(const pb::Command& command) {
  if (wait_of(command) == Millis{0}) return std::nullopt;
  return command.has_watch() ? command.watch().poll() : command.receive().poll();
}

}  // namespace sluice::cluster
