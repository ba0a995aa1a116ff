#include "server/config/key_config.h"

#include <algorithm>
#include <stdexcept>

#include <absl/strings/ascii.h>

namespace sluice {
namespace {

constexpr std::size_t secret_bytes_min = 16;
constexpr std::size_t secret_bytes_max = 256;

std::string check_secret(const std::string& text) {
  const bool valid = text.size() >= secret_bytes_min && text.size() <= secret_bytes_max &&
                     std::ranges::all_of(text, absl::ascii_isgraph);
  return valid ? "" : "give 16 to 256 ASCII characters without spaces; `sluice keygen` makes a good one";
}

std::string checked_text(const toml::node& value, std::string (*check)(const std::string&)) {
  if (!value.is_string()) throw std::invalid_argument("give a string");
  const std::string& text = value.as_string()->get();
  if (const std::string mistake = check(text); !mistake.empty()) throw std::invalid_argument(mistake);
  return text;
}

void read_grants(auth::Grants& grants, auth::Permission permission, const toml::node& value) {
  if (!value.is_array()) throw std::invalid_argument(R"(give a list, such as ["orders", "eu-*"])");
  for (const toml::node& queues : *value.as_array()) grants.add(permission, checked_text(queues, auth::check_grant));
}

void read_key_member(auth::Key& key, std::string_view name, const toml::node& value) {
  if (name == "id") {
    key.id = checked_text(value, auth::check_key_id);
  } else if (name == "secret") {
    key.secret = checked_text(value, check_secret);
  } else if (name == "account") {
    key.account = checked_text(value, check_account);
  } else if (name == "oci_public_key") {
    key.oci_key.emplace(value.value_or(std::string_view()));
  } else if (const auth::GrantKind* kind = auth::find_grant_kind(name)) {
    read_grants(key.grants, kind->permission, value);
  } else {
    throw std::invalid_argument(
        "a key has only id, secret, oci_public_key, account, send, receive, manage and view; "
        "the server's own settings go above the first [[keys]]");
  }
}

}  // namespace

auth::KeySet read_keys(const ConfigFile& file) {
  auth::KeySet keys;
  for (const toml::table* entry : file.entries("keys")) {
    auth::Key key;
    for (const auto& [name, value] : *entry) {
      try {
        read_key_member(key, name.str(), value);
      } catch (const std::invalid_argument& mistake) {
        throw file.mistake(value, name.str(), mistake.what());
      }
    }
    try {
      if (key.id.empty()) throw std::invalid_argument("each needs an id");
      if (key.secret.empty() && !key.oci_key) throw std::invalid_argument("each needs a secret or an oci_public_key");
      keys.add(std::move(key));
    } catch (const std::invalid_argument& mistake) {
      throw file.mistake(*entry, "keys", mistake.what());
    }
  }
  return keys;
}

}  // namespace sluice
