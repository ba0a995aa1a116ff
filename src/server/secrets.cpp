#include "server/secrets.h"

#include <stdexcept>

#include <fmt/format.h>

#include "server/config/key_config.h"
#include "telemetry/log.h"

namespace sluice {

Secrets read_secrets(const ServeOptions& options, const ConfigFile& config) {
  Secrets secrets{.keys = read_keys(config)};
  if (options.allow_anonymous && secrets.keys.size() != 0) {
    throw std::runtime_error(
        "--allow-anonymous would make the keys pointless; to open one queue to all, give it a policy");
  }
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    throw std::runtime_error("--tls-cert and --tls-key go together");
  }
  if (!options.tls_cert.empty()) secrets.certificate = net::read_certificate(options.tls_cert, options.tls_key);
  if (!options.master_key_file.empty()) secrets.master_keys = read_master_key_file(options.master_key_file);
  return secrets;
}

void install_secrets(Secrets secrets, auth::Gate& gate, net::Tls& tls, Core& core) {
  if (gate.enforcing() && secrets.keys.size() == 0) {
    throw std::runtime_error("the config has no keys, and only a restart opens the server to all");
  }
  const std::size_t wrapped = core.adopt_master_keys(std::move(secrets.master_keys));
  if (wrapped != 0) log_info(fmt::format("Queue keys moved to another master key: {}", wrapped));
  gate.use(std::move(secrets.keys));
  tls.use(std::move(secrets.certificate));
}

}  // namespace sluice
