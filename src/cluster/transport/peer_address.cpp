#include "cluster/transport/peer_address.h"

#include <stdexcept>

#include <fmt/format.h>

#include "net/authority.h"

namespace sluice::cluster {
namespace {

bool is_wildcard(std::string_view host) { return host == "0.0.0.0" || host == "::"; }

std::string join_address(std::string_view host, std::optional<std::uint16_t> port) {
  const bool ipv6 = host.find(':') != std::string_view::npos;
  return fmt::format("{}{}{}:{}", ipv6 ? "[" : "", host, ipv6 ? "]" : "", port.value_or(0));
}

net::Authority parse_advertised(const std::string& advertise) {
  const std::optional<net::Authority> parsed = net::parse_authority(advertise);
  if (parsed && !is_wildcard(parsed->host)) return *parsed;
  throw std::runtime_error(
      "--advertise must be a host that the other nodes can reach, such as 10.0.0.5 or node-1:9325");
}

}  // namespace

std::string peer_bind_address(const std::string& listening, const std::string& advertise) {
  const std::string_view host = net::parse_authority(listening)->host;
  if (advertise.empty()) return join_address(is_wildcard(host) ? "127.0.0.1" : host, 0);
  const net::Authority advertised = parse_advertised(advertise);
  return join_address(is_wildcard(host) ? host : advertised.host, advertised.port);
}

std::string peer_address(const std::string& bound, const std::string& advertise) {
  if (advertise.empty()) return bound;
  return join_address(parse_advertised(advertise).host, net::parse_authority(bound)->port);
}

std::string client_address(const std::string& listening, const std::string& advertise) {
  return is_wildcard(net::parse_authority(listening)->host) ? peer_address(listening, advertise) : listening;
}

}  // namespace sluice::cluster
