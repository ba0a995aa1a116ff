#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

// What both kinds of signature are taken apart with.

namespace sluice::auth {

// Each name costs a pass over the request's headers.
constexpr std::size_t signed_headers_max = 64;

// Removes the text up to the first separator, and the separator, from the front of `rest`.
inline std::string_view take_piece(std::string_view& rest, char separator) {
  const std::string_view piece = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), piece.size() + 1));
  return piece;
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace sluice::auth
