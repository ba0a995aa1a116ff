#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <sys/socket.h>

#include "net/address_block.h"

namespace sluice::net {

// Where the server may connect to on a client's behalf, as --allow-endpoint says. By default, nowhere.
class AllowedEndpoints {
 public:
  AllowedEndpoints() = default;

  // Each text must pass check().
  explicit AllowedEndpoints(const std::vector<std::string>& texts);

  // What is wrong with a host's name, an address or a CIDR block, or nothing.
  static std::string check(const std::string& text);

  [[nodiscard]] bool empty() const { return hosts_.empty() && blocks_.empty(); }

  // `host` is as the URL has it, without brackets, and `address` is what it resolved to.
  [[nodiscard]] bool allow(std::string_view host, const sockaddr& address) const;

  // Whether a connection to the host is worth trying, judged without looking its name up.
  [[nodiscard]] bool might_allow(std::string_view host) const;

  // The same, but a name that only a block could allow is looked up, so this blocks. A name with no address passes.
  [[nodiscard]] bool might_allow_once_resolved(const std::string& host) const;

  // A sentence for whoever is refused.
  static std::string refusal_of(std::string_view host);

 private:
  [[nodiscard]] bool names(std::string_view host) const;
  [[nodiscard]] bool covers(std::string_view address) const;

  std::vector<std::string> hosts_;
  std::vector<AddressBlock> blocks_;
};

}  // namespace sluice::net
