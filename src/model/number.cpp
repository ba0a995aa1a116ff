#include "model/number.h"

#include <algorithm>
#include <cstdint>

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace sluice {
namespace {

constexpr std::size_t significant_digits_max = 38;
constexpr std::int64_t magnitude_min = -128;
constexpr std::int64_t magnitude_max = 126;

// Removes a leading sign, and says whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<std::int64_t> parse_exponent(std::string_view text) {
  const bool negative = take_sign(text);
  const auto size = parse_number<std::uint32_t>(text);
  if (!size) return std::nullopt;
  return negative ? -std::int64_t{*size} : std::int64_t{*size};
}

// `whole` is how many places stand before the point. It may be negative, or more than there are digits.
std::string place_point(std::string digits, std::int64_t whole) {
  if (whole <= 0) return "0." + std::string(-whole, '0') + digits;
  if (whole < std::ssize(digits)) return digits.insert(whole, 1, '.');
  digits.resize(whole, '0');
  return digits;
}

}  // namespace

std::optional<std::string> normalize_number(std::string_view text) {
  const bool negative = take_sign(text);
  const std::size_t mark = text.find_first_of("eE");
  const auto exponent = mark == std::string_view::npos ? 0 : parse_exponent(text.substr(mark + 1));

  std::string digits(text.substr(0, mark));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (!exponent || digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit)) return std::nullopt;

  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0";
  digits = digits.substr(first, digits.find_last_not_of('0') + 1 - first);

  const std::int64_t magnitude = static_cast<std::int64_t>(point) - static_cast<std::int64_t>(first) - 1 + *exponent;
  if (digits.size() > significant_digits_max || magnitude < magnitude_min) return std::nullopt;
  if (magnitude > magnitude_max || (magnitude == magnitude_max && digits != "1")) return std::nullopt;
  return (negative ? "-" : "") + place_point(digits, magnitude + 1);
}

}  // namespace sluice
