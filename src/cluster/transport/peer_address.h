#pragma once

#include <string>

// Addresses are host:port. `listening` is the clients' port as bound, and `advertise` is the flag, which may be empty.

namespace sluice::cluster {

// Where to listen for the other nodes. Without the flag, that is no other machine's to reach unless `listening` names
// one interface. Throws std::runtime_error if the flag is malformed.
std::string peer_bind_address(const std::string& listening, const std::string& advertise);

// Where the other nodes should call, given what that was bound as.
std::string peer_address(const std::string& bound, const std::string& advertise);

// What people know the node by.
std::string client_address(const std::string& listening, const std::string& advertise);

}  // namespace sluice::cluster
