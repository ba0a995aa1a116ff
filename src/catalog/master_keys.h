#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "crypto/cipher.h"
#include "crypto/primitives.h"

namespace sluice {

struct MasterKey {
  std::string name;
  std::string secret;

  // Tells whether two nodes have the same key, and reveals nothing of it.
  [[nodiscard]] std::string fingerprint() const { return hmac_sha256(secret, "master key fingerprint"); }
};

using Fingerprints = std::set<std::string>;

// The keys that wrap the queues' own keys. Any of them unwraps; of those with one name, only the first wraps.
class MasterKeys {
 public:
  MasterKeys() = default;
  explicit MasterKeys(std::vector<MasterKey> keys) : keys_(std::move(keys)) {}

  [[nodiscard]] bool empty() const { return keys_.empty(); }

  [[nodiscard]] Fingerprints fingerprints() const {
    Fingerprints all;
    for (const MasterKey& key : keys_) all.insert(key.fingerprint());
    return all;
  }

  [[nodiscard]] MasterKeys only(const Fingerprints& wanted) const {
    MasterKeys kept = *this;
    std::erase_if(kept.keys_, [&](const MasterKey& key) { return !wanted.contains(key.fingerprint()); });
    return kept;
  }

  // Returns the first key with this name, or the first key if none has it.
  [[nodiscard]] const MasterKey& choose(std::string_view name) const {
    const auto named = std::ranges::find(keys_, name, &MasterKey::name);
    return named == keys_.end() ? keys_.at(0) : *named;
  }

  [[nodiscard]] std::optional<std::string> unwrap(std::string_view wrapped) const {
    for (const MasterKey& key : keys_) {
      if (auto unwrapped = unseal(key.secret, wrapped)) return unwrapped;
    }
    return std::nullopt;
  }

 private:
  std::vector<MasterKey> keys_;
};

}  // namespace sluice
