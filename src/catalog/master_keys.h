#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

  // The first of this name, or failing that the first of all.
  [[nodiscard]] const MasterKey& choose(std::string_view name) const;

  [[nodiscard]] std::optional<std::string> unwrap(std::string_view wrapped) const;

 private:
  std::vector<MasterKey> keys_;
};

}  // namespace sluice
