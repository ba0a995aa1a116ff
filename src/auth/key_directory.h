#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "auth/keys.h"
#include "catalog/catalog.h"

namespace sluice {
class Keyring;
}

namespace sluice::auth {

// The config file's keys and the catalog's, as one. A managed key is unsealed and parsed at its first use, so neither
// a start nor a change costs anything for the others. Thread-safe.
class KeyDirectory final : public KeyFinder {
 public:
  // Without a keyring, no managed key works.
  KeyDirectory(const Catalog& catalog, const Keyring* keyring);

  void configure(KeySet keys);
  [[nodiscard]] std::shared_ptr<const KeySet> configured() const;

  // 0 until there is a key, and never again, so only a restart turns authentication off. It rises with each change, but
  // not as a key expires.
  [[nodiscard]] std::uint64_t version() const {
    return configurations_ + catalog_.access_keys_version() - version_without_keys_;
  }

  [[nodiscard]] KeyPtr with_secret(std::string_view id) const override;
  [[nodiscard]] KeyPtr with_fingerprint(std::string_view fingerprint) const override;

 private:
  struct Opened {
    std::string sealed_secret;  // Tells it from a later key of the same id.
    KeyPtr key;
  };

  [[nodiscard]] KeyPtr in_force(const AccessKeyPtr& stored) const;
  [[nodiscard]] KeyPtr open(const pb::AccessKey& stored) const;

  const Catalog& catalog_;
  const Keyring* keyring_;
  std::uint64_t version_without_keys_;  // The replay of keys that were revoked before the start does not count.
  std::atomic<std::uint64_t> configurations_ = 0;
  mutable std::shared_mutex mutex_;
  std::shared_ptr<const KeySet> configured_ = std::make_shared<const KeySet>();
  mutable std::unordered_map<std::string, Opened> opened_;
};

// Whether the config file has this managed key's id or OCI key. If so, the managed key does not work.
bool overrides(const KeySet& configured, const pb::AccessKey& key);

// Whether a key of the config file, or a managed one that works and never expires, manages every queue.
bool has_administrator(const Catalog& catalog, const KeySet& configured, std::string_view except_id = {});
bool is_lasting_administrator(const pb::AccessKey& key);

Grants grants_of(const pb::AccessKey& key);

// Clients sign with the system clock, and Loop::now() drifts from it.
Instant wall_time();

}  // namespace sluice::auth
