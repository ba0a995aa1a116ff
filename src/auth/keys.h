#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "auth/rsa.h"
#include "model/selector.h"

namespace sluice::auth {

// Any grant on a queue lets its holder inspect it: find it, list it, and read its settings and counts.
// A grant to manage includes the others.
enum class Permission { inspect, send, receive, manage };

// The queue names and prefixes on which a key has each permission.
struct Grants {
  std::vector<Selector> send;
  std::vector<Selector> receive;
  std::vector<Selector> manage;

  [[nodiscard]] bool allow(Permission permission, std::string_view queue_name) const;
  [[nodiscard]] bool manage_everything() const;
};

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
