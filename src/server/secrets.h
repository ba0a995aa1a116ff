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

// At start. Throws std::runtime_error if the options defeat the catalog's keys, and warns of each that `keys` override.
void check_managed_keys(const ServeOptions& options, const auth::KeySet& keys, const Catalog& catalog);

// Throws std::runtime_error if the config file has come to override a managed key, or has lost all its own while no
// managed one is an administrator's.
void check_reloaded_keys(const auth::KeySet& keys, const auth::Gate& gate, const Catalog& catalog);

// Installs all of them or none. Throws std::runtime_error. It blocks, so do not call it from a loop's thread.
void install_secrets(Secrets secrets, auth::Gate& gate, net::Tls& tls, Core& core);

}  // namespace sluice
