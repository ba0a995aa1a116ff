#include "base/text.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>

namespace sluice {
namespace {

absl::string_view view(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string hex(2 * bytes.size(), '0');
  write_hex(bytes, hex.data());
  return hex;
}

std::string to_base64(std::string_view bytes) { return absl::Base64Escape(view(bytes)); }

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(view(text), &bytes)) return std::nullopt;
  return bytes;
}

std::string to_base64url(std::string_view bytes) { return absl::WebSafeBase64Escape(view(bytes)); }

std::optional<std::string> from_base64url(std::string_view text) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(view(text), &bytes)) return std::nullopt;
  return bytes;
}

std::string to_rfc3339(Instant instant) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(to_millis(instant)), absl::UTCTimeZone());
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return absl::EqualsIgnoreCase(view(left), view(right));
}

}  // namespace sluice
