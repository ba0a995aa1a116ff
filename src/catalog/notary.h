#pragma once

#include <optional>
#include <string>
#include <vector>

#include "async/async_mutex.h"
#include "catalog/keyring.h"
#include "crypto/signing_key.h"
#include "model/notification.h"

namespace sluice {

// Signs notifications with the installation's key, which it makes at first need and keeps in the catalog. Safe from
// any loop.
class Notary {
 public:
  Notary(const Catalog& catalog, const Keyring& keyring, Keyring::ChangeCatalog change_catalog, Executor& signers)
      : catalog_(catalog), keyring_(keyring), change_catalog_(std::move(change_catalog)), signers_(signers) {}

  struct Wanted {
    pb::Body* body;
    Protocol protocol;
  };

  // Fills in the signatures that are missing, on another thread. Throws Refusal.
  Task<> sign(std::vector<Wanted> wanted);

 private:
  Task<> load_key();
  void store_key(CatalogEdit& edit) const;

  const Catalog& catalog_;
  const Keyring& keyring_;
  Keyring::ChangeCatalog change_catalog_;
  Executor& signers_;

  AsyncMutex loading_;
  std::atomic<bool> loaded_ = false;  // The two below never change after it is set.
  std::optional<SigningKey> key_;
  std::string certificate_id_;
};

// In PEM.
std::optional<std::string> find_certificate(const Catalog& catalog, std::string_view id);

}  // namespace sluice
