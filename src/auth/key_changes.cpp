#include "auth/key_changes.h"

#include <set>

#include <fmt/format.h>

#include "model/format_gate.h"
#include "model/invalid_input.h"

namespace sluice::auth {
namespace {

constexpr FormatLevel managed_keys_level = 2;

// An expired key stays in the list for a while, to explain why a client fails. Only a creation clears it away, so the
// catalog never loses its last key to the clock.
constexpr std::chrono::days expired_key_kept{7};
constexpr std::size_t keys_cleared_at_once_max = 16;

// The ids of the expired keys that make way for this one.
std::set<std::string> make_way_for(const pb::AccessKey& key, const Catalog& catalog) {
  const Instant now = from_millis(key.created_at());
  std::set<std::string> erased;
  if (const AccessKeyPtr namesake = catalog.access_keys()->with_id(key.id())) {
    if (now < expiry_of(*namesake)) throw KeyConflict(fmt::format("There is already a key {}.", key.id()));
    erased.insert(namesake->id());
  }
  if (const AccessKeyPtr holder = catalog.access_keys()->with_fingerprint(key.oci_fingerprint())) {
    if (now < expiry_of(*holder)) throw KeyConflict(fmt::format("The key {} has this OCI key.", holder->id()));
    erased.insert(holder->id());
  }
  const bool full = catalog.access_keys()->size() >= access_keys_max;
  const std::vector<AccessKeyPtr> old =
      catalog.access_keys()->expired_by(full ? now : now - expired_key_kept, keys_cleared_at_once_max);
  for (const AccessKeyPtr& each : old) erased.insert(each->id());
  if (full && erased.empty()) {
    throw InvalidInput(InvalidInput::over_limit, "A server has at most {} managed keys.", access_keys_max);
  }
  return erased;
}

}  // namespace

void create_key(CatalogEdit& edit, const Gate& gate, const Keyring& keyring, pb::AccessKey& key,
                std::string_view secret) {
  require_format_level(edit.catalog().format_level(), managed_keys_level, "A managed key");
  key.set_sealed_secret(keyring.seal_secret(edit, secret));
  if (!gate.enforcing() && !is_lasting_administrator(key)) {
    throw KeyConflict(
        "The first key turns authentication on, so it must be an administrator's: let it manage *, with no expiry.");
  }
  if (overrides(*gate.keys().configured(), key)) {
    throw KeyConflict("A key of the config file has this id or this OCI key.");
  }
  for (const std::string& id : make_way_for(key, edit.catalog())) edit.erase_access_key(id);
  edit.add_access_key(key);
}

bool revoke_key(CatalogEdit& edit, const Gate& gate, const std::string& id) {
  const Catalog& catalog = edit.catalog();
  const std::shared_ptr<const KeySet> configured = gate.keys().configured();
  const AccessKeyPtr key = catalog.access_keys()->with_id(id);
  if (!key && configured->by_id().contains(id)) {
    throw KeyConflict(fmt::format("The key {} is in the config file. Remove it there, and send SIGHUP.", id));
  }
  if (!key) return false;
  const bool last = catalog.access_keys()->size() == 1;
  const bool needed = grants_of(*key).manage_everything() || (last && configured->size() == 0);
  if (needed && !has_administrator(catalog, *configured, id)) {
    throw KeyConflict(fmt::format(
        "Without the key {}, no administrator would remain. First create one that manages *, with no expiry.", id));
  }
  edit.erase_access_key(id);
  if (last) erase_key_of_secrets(edit);
  return true;
}

}  // namespace sluice::auth
