#pragma once

#include <string>

namespace sluice::http {

// The other end of a connection.
struct Peer {
  std::string address;  // An IP address, without the port.
  bool secure = false;
};

}  // namespace sluice::http
