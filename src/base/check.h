#pragma once

#include <source_location>

namespace sluice {

[[noreturn]] void fail_check(std::source_location at);

// Aborts on an internal bug, in release builds too. Never use it to validate input.
inline void require(bool holds, std::source_location at = std::source_location::current()) {
  if (!holds) [[unlikely]]
    fail_check(at);
}

}  // namespace sluice
