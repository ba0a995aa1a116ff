#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "auth/grants.h"
#include "auth/rsa.h"

namespace sluice::auth {

struct Key {
  std::string id;
  std::string secret;  // Empty if it signs only OCI requests.
  std::optional<RsaPublicKey> oci_key;
  std::string account;  // Its account in queue policies. Empty means the server's account.
  Grants grants;
};

using KeyPtr = std::shared_ptr<const Key>;

class KeySet {
 public:
  // Throws std::invalid_argument if another has the same id or OCI key.
  void add(Key key);

  [[nodiscard]] std::size_t size() const { return by_id_.size(); }

  [[nodiscard]] const std::map<std::string, KeyPtr, std::less<>>& by_id() const { return by_id_; }

  // Null if there is none.
  [[nodiscard]] KeyPtr with_secret(std::string_view id) const;
  [[nodiscard]] KeyPtr with_fingerprint(std::string_view fingerprint) const;

 private:
  std::map<std::string, KeyPtr, std::less<>> by_id_;
  std::map<std::string, KeyPtr, std::less<>> by_fingerprint_;
};

}  // namespace sluice::auth
