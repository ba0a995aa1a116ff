#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include <boost/nowide/utf/utf.hpp>

#include "base/byte_search.h"

namespace sluice {

constexpr std::uint32_t last_unicode_character = 0x10FFFF;

// Decodes the character at `next`, and moves past it. Invalid UTF-8 gives a value above last_unicode_character.
inline std::uint32_t take_character(const char*& next, const char* end) {
  return boost::nowide::utf::utf_traits<char>::decode(next, end);
}

// Returns the first character that `allowed` rejects. Printable ASCII is skipped in blocks, so it must accept that.
template <class Predicate>
std::optional<std::uint32_t> find_refused(std::string_view text, Predicate allowed) {
  const auto is_unusual = [](auto byte) { return static_cast<decltype(byte)>(byte - 0x20) >= 0x5F; };
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); (next += find_first_byte({next, end}, is_unusual)) != end;) {
    do {
      if (const std::uint32_t character = take_character(next, end); !allowed(character)) return character;
    } while (next != end && is_unusual(static_cast<unsigned char>(*next)));
  }
  return std::nullopt;
}

inline bool is_utf8(std::string_view text) {
  return !find_refused(text, [](std::uint32_t character) { return character <= last_unicode_character; });
}

inline bool is_continuation_byte(char byte) { return (byte & 0xC0) == 0x80; }

inline std::size_t count_characters(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, is_continuation_byte);
}

}  // namespace sluice
