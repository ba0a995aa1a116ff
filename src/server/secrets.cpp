#include "server/secrets.h"

#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include "server/config/key_config.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

// The managed keys that have the id or the OCI key of one of these.
std::set<AccessKeyPtr> overridden_by(const auth::KeySet& keys, const Catalog& catalog) {
  std::set<AccessKeyPtr> overridden;
  for (const auto& [id, key] : keys.by_id()) {
    overridden.insert(catalog.access_keys()->with_id(id));
    if (key->oci_key) overridden.insert(catalog.access_keys()->with_fingerprint(key->oci_key->fingerprint()));
  }
  overridden.erase(nullptr);
  return overridden;
}

void warn_if_no_administrator(const auth::KeySet& keys, const Catalog& catalog) {
  if (catalog.access_keys()->size() == 0 || auth::has_administrator(catalog, keys)) return;
  log_warning("No lasting key can manage the managed keys. Give --config one from `sluice keygen`");
}

}  // namespace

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

void check_managed_keys(const ServeOptions& options, const auth::KeySet& keys, const Catalog& catalog) {
  if (options.allow_anonymous && catalog.access_keys()->size() != 0) {
    throw std::runtime_error("--allow-anonymous would make the managed keys pointless; revoke them first");
  }
  for (const AccessKeyPtr& key : overridden_by(keys, catalog)) {
    log_warning(fmt::format("The managed key {} does not work, as the config has its id or its OCI key", key->id()));
  }
  warn_if_no_administrator(keys, catalog);
}

void check_reloaded_keys(const auth::KeySet& keys, const auth::Gate& gate, const Catalog& catalog) {
  const std::shared_ptr<const auth::KeySet> before = gate.keys().configured();
  if (before->size() != 0 && keys.size() == 0 && !auth::has_administrator(catalog, keys)) {
    throw std::runtime_error(
        catalog.access_keys()->size() == 0
            ? "the config has no keys, and only a restart opens the server to all"
            : "the config has no keys, and no managed key is an administrator's without an expiry");
  }
  for (const AccessKeyPtr& key : overridden_by(keys, catalog)) {
    if (auth::overrides(*before, *key)) continue;
    throw std::runtime_error(
        fmt::format("the config has the id or the OCI key of the managed key {}; revoke that first", key->id()));
  }
  warn_if_no_administrator(keys, catalog);
}

void install_secrets(Secrets secrets, auth::Gate& gate, net::Tls& tls, Core& core) {
  const std::size_t wrapped = core.adopt_master_keys(std::move(secrets.master_keys));
  if (wrapped != 0) log_info(fmt::format("Queue keys moved to another master key: {}", wrapped));
  gate.use(std::move(secrets.keys));
  tls.use(std::move(secrets.certificate));
}

}  // namespace sluice
