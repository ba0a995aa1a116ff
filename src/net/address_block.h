#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::net {

// Returns 4 bytes for IPv4, 16 for IPv6, or none if the text is no address.
std::string address_bytes(std::string_view text);

// A CIDR block, such as 10.0.0.0/8, or one address.
class AddressBlock {
 public:
  static std::optional<AddressBlock> parse(std::string_view text);

  // `address` is from address_bytes.
  [[nodiscard]] bool holds(std::string_view address) const;

 private:
  std::string network_;
  std::size_t bits_ = 0;
};

}  // namespace sluice::net
