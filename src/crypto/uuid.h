#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sluice {

struct Uuid {
  std::array<char, 36> characters;

  [[nodiscard]] std::string_view text() const { return {characters.data(), characters.size()}; }
};

// Unique, but not cryptographically secure. Takes no lock, and makes a system call only on a thread's first use.
Uuid random_uuid();

// Overwrites the bits that mark a version 4 UUID, which some clients check.
Uuid make_uuid(std::uint64_t high, std::uint64_t low);

}  // namespace sluice
