#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

// Library encodings, for std::string_view: Debian 12's Abseil has a string_view of its own.

namespace sluice {

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// The URL-safe alphabet, without padding.
std::string to_base64url(std::string_view bytes);
std::optional<std::string> from_base64url(std::string_view text);

// Such as 2018-04-20T00:00:07.405Z.
std::string to_rfc3339(Instant instant);

bool equal_ignoring_case(std::string_view left, std::string_view right);

// Nothing unless the whole text is one decimal number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace sluice
