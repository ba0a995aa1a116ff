#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "auth/grants.h"
#include "auth/rsa.h"
#include "base/time.h"

namespace sluice::auth {

struct Key {
  std::string id;
  std::string secret;  // Empty if it signs only OCI requests.
  std::optional<RsaPublicKey> oci_key;
  std::string account;  // Its account in queue policies. Empty means the server's account.
  Grants grants;
  Instant expires_at = never;
  bool managed = false;  // Whether it is from the catalog, and not from the config file.
};

using KeyPtr = std::shared_ptr<const Key>;

// Finds the keys that are in force.
class KeyFinder {
 public:
  virtual ~KeyFinder() = default;

  // Null if there is none.
  [[nodiscard]] virtual KeyPtr with_secret(std::string_view id) const = 0;
  [[nodiscard]] virtual KeyPtr with_fingerprint(std::string_view fingerprint) const = 0;
};

// The config file's keys.
class KeySet final : public KeyFinder {
 public:
  // Throws std::invalid_argument if another has the same id or OCI key.
  void add(Key key);

  [[nodiscard]] std::size_t size() const { return by_id_.size(); }

  [[nodiscard]] const std::map<std::string, KeyPtr, std::less<>>& by_id() const { return by_id_; }

  [[nodiscard]] KeyPtr with_secret(std::string_view id) const override;
  [[nodiscard]] KeyPtr with_fingerprint(std::string_view fingerprint) const override;

 private:
  std::map<std::string, KeyPtr, std::less<>> by_id_;
  std::map<std::string, KeyPtr, std::less<>> by_fingerprint_;
};

// What is wrong with a key's id, or nothing.
std::string check_key_id(const std::string& text);

// These have the same lengths as AWS's, which some tools check.
std::string random_key_id();
std::string random_secret();

}  // namespace sluice::auth
