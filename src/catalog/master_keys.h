#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crypto/cipher.h"

namespace sluice {

struct MasterKey {
  std::string name;
  std::string secret;
};

// The keys that wrap the queues' own keys. Any of them unwraps; of those with one name, only the first wraps.
class MasterKeys {
 public:
  MasterKeys() = default;
  explicit MasterKeys(std::vector<MasterKey> keys) : keys_(std::move(keys)) {}

  [[nodiscard]] bool empty() const { return keys_.empty(); }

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
