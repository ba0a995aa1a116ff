#include "auth/keys.h"

#include <algorithm>
#include <stdexcept>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "crypto/primitives.h"

namespace sluice::auth {

void KeySet::add(Key key) {
  if (by_id_.contains(key.id)) throw std::invalid_argument("another key has this id");
  const auto added = std::make_shared<const Key>(std::move(key));
  if (added->oci_key && !by_fingerprint_.emplace(added->oci_key->fingerprint(), added).second) {
    throw std::invalid_argument("another key has this oci_public_key");
  }
  by_id_.emplace(added->id, added);
}

KeyPtr KeySet::with_secret(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() || found->second->secret.empty() ? nullptr : found->second;
}

KeyPtr KeySet::with_fingerprint(std::string_view fingerprint) const {
  const auto found = by_fingerprint_.find(fingerprint);
  return found == by_fingerprint_.end() ? nullptr : found->second;
}

std::string check_key_id(const std::string& text) {
  constexpr std::size_t key_id_bytes_max = 128;
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '@'; };
  const bool valid = !text.empty() && text.size() <= key_id_bytes_max && std::ranges::all_of(text, fits);
  return valid ? "" : "give 1 to 128 letters, digits and - _ . @";
}

std::string random_key_id() { return "SLCE" + absl::AsciiStrToUpper(to_hex(secure_random_bytes(8))); }

std::string random_secret() { return to_hex(secure_random_bytes(20)); }

}  // namespace sluice::auth
