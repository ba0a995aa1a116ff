#pragma once

#include "auth/gate.h"
#include "base/loop.h"
#include "broker/keyring.h"
#include "cli/serve_options.h"
#include "http/tls.h"

namespace sluice {

// What the server reads at start and again on SIGHUP.
struct Secrets {
  auth::KeySet keys;
  http::Certificate certificate;  // Null without TLS.
  MasterKeys master_keys;
};

// Throws std::runtime_error with one line for the user.
Secrets read_secrets(const ServeOptions& options);

// Puts them to use, all or none. Throws std::runtime_error. It blocks, so call it from a thread that is no loop.
void install_secrets(Secrets secrets, auth::Gate& gate, http::Tls& tls, Keyring& keyring, Loop& loop);

}  // namespace sluice
