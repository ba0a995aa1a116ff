#include "net/authority.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/text.h"

namespace sluice::net {
namespace {

constexpr std::size_t host_bytes_max = 255;

bool fits_host_name(char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; }
bool fits_ipv6_address(char c) { return absl::ascii_isxdigit(c) || c == ':' || c == '.'; }

}  // namespace

std::optional<Authority> parse_authority(std::string_view text) {
  Authority authority{.host = text};
  if (const std::size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    authority = {text.substr(0, colon), parse_number<std::uint16_t>(text.substr(colon + 1))};
    if (!authority.port) return std::nullopt;
  }
  std::string_view& host = authority.host;
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() || host.size() > host_bytes_max) return std::nullopt;
  const auto fits = [bracketed](char c) { return bracketed ? fits_ipv6_address(c) : fits_host_name(c); };
  if (!std::ranges::all_of(host, fits)) return std::nullopt;
  return authority;
}

}  // namespace sluice::net
