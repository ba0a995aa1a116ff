#pragma once

#include <source_location>

namespace sluice {

[[noreturn]] void fail_check(std::source_location at);

// Stops the process on a bug of our own, in release builds too. Never for bad input, which gets a refusal.
inline void require(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds) [[unlikely]]
    fail_check(at);
}

}  // namespace sluice
