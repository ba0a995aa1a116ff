#pragma once

#include <string_view>

#include "auth/gate.h"
#include "catalog/keyring.h"

// Creating and revoking managed keys, as steps of an edit of the catalog. Neither can lock the operator out.

namespace sluice::auth {

// Seals the secret into `key`, whose members the caller has checked, and stores it. An expired key gives up its id and
// its OCI key. Throws KeyConflict or InvalidInput.
void create_key(CatalogEdit& edit, const Gate& gate, const Keyring& keyring, pb::AccessKey& key,
                std::string_view secret);

// Returns false if there is no such key. Throws KeyConflict.
bool revoke_key(CatalogEdit& edit, const Gate& gate, const std::string& id);

// The change does not fit the keys that the server has.
class KeyConflict : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sluice::auth
