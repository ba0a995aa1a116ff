#include "auth/keys.h"

#include <stdexcept>

namespace sluice::auth {

void KeySet::add(Key key) {
  if (by_id_.contains(key.id)) throw std::invalid_argument("another key has this id");
  const auto added = std::make_shared<const Key>(std::move(key));
  if (added->oci_key && !by_fingerprint_.emplace(added->oci_key->fingerprint(), added).second) {
    throw std::invalid_argument("another key has this oci_public_key");
  }
  by_id_.emplace(added->id, added);
}

KeyPtr KeySet::with_secret(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() || found->second->secret.empty() ? nullptr : found->second;
}

KeyPtr KeySet::with_fingerprint(std::string_view fingerprint) const {
  const auto found = by_fingerprint_.find(fingerprint);
  return found == by_fingerprint_.end() ? nullptr : found->second;
}

}  // namespace sluice::auth
