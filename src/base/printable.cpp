#include "base/printable.h"

#include <fmt/format.h>

#include "base/utf8.h"

namespace sluice {
namespace {

bool steers_display(std::uint32_t character) {
  const auto within = [&](std::uint32_t low, std::uint32_t high) { return character >= low && character <= high; };
  return character < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const std::uint32_t character = take_character(next, text.end());
    if (character > last_unicode_character) {
      shown += "\\ufffd";
      next = start + 1;
    } else if (character == '\n') {
      shown += "\\n";
    } else if (character == '\t') {
      shown += "\\t";
    } else if (steers_display(character)) {
      shown += fmt::format("\\u{:04x}", character);
    } else {
      shown.append(start, next);
    }
  }
  return shown;
}

}  // namespace sluice
