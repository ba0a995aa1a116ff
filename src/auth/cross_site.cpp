#include "auth/cross_site.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "net/authority.h"

namespace sluice::auth {
namespace {

// The scheme is not compared, since a proxy may have terminated TLS.
bool is_on_host(std::string_view url, std::string_view host) {
  const std::size_t slashes = url.find("://");
  if (slashes == std::string_view::npos) return false;
  url.remove_prefix(slashes + 3);
  return equal_ignoring_case(url.substr(0, url.find('/')), host);
}

// True for an IP address, a name without dots, or a name under a reserved top-level domain.
bool is_beyond_public_dns(std::string_view host) {
  const std::size_t period = host.rfind('.');
  if (period == std::string_view::npos) return true;
  const std::string_view last = host.substr(period + 1);
  return (!last.empty() && std::ranges::all_of(last, absl::ascii_isdigit)) || equal_ignoring_case(last, "localhost") ||
         equal_ignoring_case(last, "internal") || equal_ignoring_case(last, "test");
}

}  // namespace

std::optional<std::string_view> find_foreign_origin(const http::Request& request) {
  constexpr std::string_view reason = "The request came from another site's page or from a link, so it was refused.";
  if (const auto site = request.header("Sec-Fetch-Site")) {
    return site == "same-origin" ? std::nullopt : std::optional(reason);
  }
  for (const std::string_view name : {"Origin", "Referer"}) {
    const auto url = request.header(name);
    if (url && !is_on_host(*url, request.header("Host").value_or(""))) return reason;
  }
  return std::nullopt;
}

std::optional<std::string_view> find_foreign_host(const http::Request& request, std::string_view own_name) {
  const auto authority = net::parse_authority(request.header("Host").value_or(""));
  if (!authority || is_beyond_public_dns(authority->host) || equal_ignoring_case(authority->host, own_name)) {
    return std::nullopt;
  }
  return "A loopback server without keys answers only to local names. To use this one, give it in --public-url.";
}

}  // namespace sluice::auth
