#pragma once

#include <string>
#include <tuple>
#include <utility>

#include "api/oci/stomp/frame.h"
#include "auth/gate.h"

namespace sluice::stomp {

// A connection's credentials. They are checked at each use, so that a key which is withdrawn stops working at once.
class Login {
 public:
  Login(const auth::Gate& gate, net::Peer peer) : gate_(gate), peer_(std::move(peer)) {}

  // These throw auth::Denial.
  void accept(const Frame& connect) {
    name_ = connect.header("login").value_or("");
    passcode_ = connect.header("passcode").value_or("");
    std::ignore = caller();
  }
  [[nodiscard]] auth::Caller caller() const { return gate_.log_in(name_, passcode_, peer_); }

 private:
  const auth::Gate& gate_;
  net::Peer peer_;
  std::string name_;
  std::string passcode_;
};

}  // namespace sluice::stomp
