#include <stdexcept>
#include <vector>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "base/text.h"
#include "crypto/cipher.h"
#include "server/config/config_file.h"
#include "server/config/key_config.h"

namespace sluice {

MasterKeys read_master_key_file(const std::string& path) {
  constexpr std::size_t master_keys_max = 1000;
  const std::vector<std::string> lines = absl::StrSplit(read_text_file(path), '\n');
  std::vector<MasterKey> keys;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::vector<std::string> words = absl::StrSplit(lines[at], absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].starts_with('#')) continue;
    std::string secret = words.size() == 2 ? from_base64(words[1]).value_or("") : "";
    if (secret.size() != cipher_key_bytes) {
      throw std::runtime_error(fmt::format(
          "{}:{}: give a name, a space and 32 bytes in base64, as `sluice keygen --master` prints", path, at + 1));
    }
    keys.push_back({words[0], std::move(secret)});
  }
  if (keys.empty() || keys.size() > master_keys_max) {
    throw std::runtime_error(fmt::format("{} must hold 1 to 1000 keys; `sluice keygen --master` prints one", path));
  }
  return MasterKeys(std::move(keys));
}

}  // namespace sluice
