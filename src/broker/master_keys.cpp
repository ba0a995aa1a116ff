#include "broker/master_keys.h"

#include <algorithm>

#include "base/cipher.h"

namespace sluice {

const MasterKey& MasterKeys::choose(std::string_view name) const {
  const auto named = std::ranges::find(keys_, name, &MasterKey::name);
  return named == keys_.end() ? keys_.at(0) : *named;
}

std::optional<std::string> MasterKeys::unwrap(std::string_view wrapped) const {
  for (const MasterKey& key : keys_) {
    if (auto unwrapped = unseal(key.secret, wrapped)) return unwrapped;
  }
  return std::nullopt;
}

}  // namespace sluice
