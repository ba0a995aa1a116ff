#pragma once

#include <string>

// Addresses are host:port. `listening` is the clients' port as bound, and `advertise` is the flag, which may be empty.

namespace sluice::cluster {

// Where to listen for the other nodes. Without the flag, that is the host of `listening`, or loopback if that is a
// wildcard. Throws std::runtime_error if the flag is malformed.
std::string peer_bind_address(const std::string& listening, const std::string& advertise);

// The address that other nodes should connect to. `bound` is the peer port's address as bound.
std::string peer_address(const std::string& bound, const std::string& advertise);

// The address that identifies this node in logs and status output.
std::string client_address(const std::string& listening, const std::string& advertise);

}  // namespace sluice::cluster
