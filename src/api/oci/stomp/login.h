#pragma once

#include <optional>
#include <string>
#include <utility>

#include "api/oci/stomp/frame.h"
#include "auth/gate.h"
#include "auth/key_watch.h"

namespace sluice::stomp {

// A connection's credentials. They are checked at each use, so that a key which is withdrawn stops working at once.
class Login {
 public:
  Login(const auth::Gate& gate, net::Peer peer) : gate_(gate), peer_(std::move(peer)) {}

  [[nodiscard]] bool needed() const { return gate_.enforcing(); }

  // These throw auth::Denial. `review` is called whenever the key may have stopped working.
  void accept(const Frame& connect, Job review) {
    name_ = connect.header("login").value_or("");
    passcode_ = connect.header("passcode").value_or("");
    const auth::Caller accepted = caller();
    if (accepted.key()) watch_.emplace(gate_.keys(), *accepted.key(), std::move(review));
  }
  [[nodiscard]] auth::Caller caller() const { return gate_.log_in(name_, passcode_, peer_); }

 private:
  const auth::Gate& gate_;
  net::Peer peer_;
  std::string name_;
  std::string passcode_;
  std::optional<auth::KeyWatch> watch_;
};

}  // namespace sluice::stomp
