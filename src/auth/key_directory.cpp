#include "auth/key_directory.h"

#include <algorithm>
#include <mutex>

#include "catalog/keyring.h"

namespace sluice::auth {

KeyDirectory::KeyDirectory(const Catalog& catalog, const Keyring* keyring)
    : catalog_(catalog), keyring_(keyring), version_without_keys_(catalog.access_keys_version()) {
  if (catalog.access_keys()->size() != 0) version_without_keys_ = 0;
}

void KeyDirectory::configure(KeySet keys) {
  const std::unique_lock lock(mutex_);
  if (keys.size() == 0 && configured_->size() == 0) return;
  configured_ = std::make_shared<const KeySet>(std::move(keys));
  ++configurations_;
}

std::shared_ptr<const KeySet> KeyDirectory::configured() const {
  const std::shared_lock lock(mutex_);
  return configured_;
}

KeyPtr KeyDirectory::with_secret(std::string_view id) const {
  if (KeyPtr key = configured()->with_secret(id)) return key;
  const AccessKeyPtr stored = catalog_.access_keys()->with_id(id);
  return in_force(stored);
}

KeyPtr KeyDirectory::with_fingerprint(std::string_view fingerprint) const {
  if (KeyPtr key = configured()->with_fingerprint(fingerprint)) return key;
  const AccessKeyPtr stored = catalog_.access_keys()->with_fingerprint(fingerprint);
  return in_force(stored);
}

KeyPtr KeyDirectory::in_force(const AccessKeyPtr& stored) const {
  if (!stored || (stored->expires_at() != 0 && expiry_of(*stored) <= wall_time())) return nullptr;
  {
    const std::shared_lock lock(mutex_);
    if (overrides(*configured_, *stored)) return nullptr;
    const auto found = opened_.find(stored->id());
    if (found != opened_.end() && found->second.sealed_secret == stored->sealed_secret()) return found->second.key;
  }
  KeyPtr key = open(*stored);
  if (!key) return nullptr;
  const std::size_t stored_count = catalog_.access_keys()->size();
  const std::unique_lock lock(mutex_);
  // Revoked keys are dropped once they are a ninth of all, which keeps the cost for each one constant.
  if (opened_.size() > stored_count + stored_count / 8) {
    std::erase_if(opened_, [&](const auto& entry) { return !catalog_.access_keys()->with_id(entry.first); });
  }
  opened_[stored->id()] = {stored->sealed_secret(), key};
  return key;
}

KeyPtr KeyDirectory::open(const pb::AccessKey& stored) const {
  std::optional<std::string> secret = keyring_ ? keyring_->open_secret(stored.sealed_secret()) : std::nullopt;
  if (!secret) return nullptr;
  Key key{.id = stored.id(),
          .secret = std::move(*secret),
          .account = stored.account(),
          .grants = grants_of(stored),
          .expires_at = expiry_of(stored),
          .managed = true};
  if (!stored.oci_public_key().empty()) key.oci_key.emplace(stored.oci_public_key());
  return std::make_shared<const Key>(std::move(key));
}

bool overrides(const KeySet& configured, const pb::AccessKey& key) {
  return configured.by_id().contains(key.id()) || configured.with_fingerprint(key.oci_fingerprint());
}

bool has_administrator(const Catalog& catalog, const KeySet& configured, std::string_view except_id) {
  const auto administers = [](const auto& entry) { return entry.second->grants.manage_everything(); };
  return std::ranges::any_of(configured.by_id(), administers) ||
         catalog.access_keys()->any_of("", [&](const pb::AccessKey& key) {
           return key.id() != except_id && is_lasting_administrator(key) && !overrides(configured, key);
         });
}

bool is_lasting_administrator(const pb::AccessKey& key) {
  return key.expires_at() == 0 && grants_of(key).manage_everything();
}

Grants grants_of(const pb::AccessKey& key) {
  Grants grants;
  for (const pb::AccessKey::Grant& grant : key.grants()) {
    if (const GrantKind* kind = find_grant_kind(grant.kind())) grants.add(kind->permission, grant.text());
  }
  return grants;
}

Instant wall_time() { return std::chrono::time_point_cast<Millis>(std::chrono::system_clock::now()); }

}  // namespace sluice::auth
