#pragma once

#include "auth/gate.h"
#include "net/tls.h"
#include "server/config/config_file.h"
#include "server/config/serve_options.h"
#include "server/core.h"

namespace sluice {

// What the server reads at start and again on SIGHUP.
struct Secrets {
  auth::KeySet keys;
  net::Certificate certificate;  // Null without TLS.
  MasterKeys master_keys;
};

// Throws std::runtime_error with one line for the user.
Secrets read_secrets(const ServeOptions& options, const ConfigFile& config);

// Installs all of them or none. Throws std::runtime_error. It blocks, so do not call it from a loop's thread.
void install_secrets(Secrets secrets, auth::Gate& gate, net::Tls& tls, Core& core);

}  // namespace sluice
