#pragma once

#include <cstddef>

namespace sluice {

// Asks for all of an object at once. Fetched field by field as it is used, each miss of the cache waits for the last.
template <class Object>
void prefetch(const Object& object) {
  constexpr std::size_t line_bytes = 64;
  const char* const start = reinterpret_cast<const char*>(&object);
  for (std::size_t at = 0; at < sizeof(Object); at += line_bytes) __builtin_prefetch(start + at);
  __builtin_prefetch(start + sizeof(Object) - 1);
}

}  // namespace sluice
