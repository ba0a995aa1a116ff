#include "base/printable.h"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace sluice {
namespace {

namespace utf = boost::locale::utf;

bool steers_display(utf::code_point character) {
  const auto within = [&](utf::code_point low, utf::code_point high) { return character >= low && character <= high; };
  return character < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  shown.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const utf::code_point character = utf::utf_traits<char>::decode(next, text.end());
    if (character == utf::illegal || character == utf::incomplete) {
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
