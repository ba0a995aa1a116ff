// Reads the body of a request to create a key.

#include <boost/json/parse.hpp>

#include "api/admin/operations.h"
#include "auth/expiry.h"

namespace sluice::admin {
namespace {

constexpr std::size_t key_body_bytes_max = 64 << 10;
constexpr int grants_per_key_max = 100;
constexpr std::size_t grant_bytes_max = 512;
constexpr std::size_t public_key_bytes_max = 4096;

// The readers throw std::invalid_argument, saying what to give instead.

std::string text_in(const json::value& value) {
  if (!value.is_string()) throw std::invalid_argument("give a string");
  return std::string(value.get_string());
}

void require_no(const std::string& mistake) {
  if (!mistake.empty()) throw std::invalid_argument(mistake);
}

void read_key_id(pb::AccessKey& key, const std::string& id) {
  require_no(auth::check_key_id(id));
  // No URL's path could name these two, so they could not be revoked.
  if (id == "." || id == "..") throw std::invalid_argument("give more than periods");
  key.set_id(id);
}

void read_key_grants(pb::AccessKey& key, const json::value& grants) {
  if (!grants.is_object()) throw std::invalid_argument(R"(give an object, such as {"send": ["orders"]})");
  for (const auto& [name, texts] : grants.get_object()) {
    const auth::GrantKind* kind = auth::find_grant_kind(name);
    if (!kind) throw std::invalid_argument(fmt::format("there is no grant to {}", excerpt(name)));
    if (!texts.is_array()) throw std::invalid_argument(fmt::format("give a list for {}", kind->name));
    for (const json::value& each : texts.get_array()) {
      const std::string text = text_in(each);
      if (key.grants_size() == grants_per_key_max || text.size() > grant_bytes_max) {
        throw std::invalid_argument(
            fmt::format("give at most {} grants, of at most {} bytes each", grants_per_key_max, grant_bytes_max));
      }
      if (const std::string mistake = auth::check_grant(text); !mistake.empty()) {
        throw std::invalid_argument(fmt::format("{} {}: {}", kind->name, excerpt(text), mistake));
      }
      pb::AccessKey::Grant& grant = *key.add_grants();
      grant.set_kind(std::string(kind->name));
      grant.set_text(text);
    }
  }
}

void read_public_key(pb::AccessKey& key, const std::string& pem) {
  if (pem.size() > public_key_bytes_max) {
    throw std::invalid_argument(fmt::format("give a public key of at most {} bytes", public_key_bytes_max));
  }
  key.set_oci_fingerprint(auth::RsaPublicKey(pem).fingerprint());
  key.set_oci_public_key(pem);
}

void read_key_member(pb::AccessKey& key, std::string_view name, const json::value& value) {
  if (name == "id") {
    read_key_id(key, text_in(value));
  } else if (name == "grants") {
    read_key_grants(key, value);
  } else if (name == "account") {
    key.set_account(text_in(value));
    if (!is_account(key.account())) throw std::invalid_argument("give 12 digits");
  } else if (name == "ociPublicKey") {
    read_public_key(key, text_in(value));
  } else if (name == "expires") {
    const Instant expiry = auth::parse_expiry(text_in(value), from_millis(key.created_at()));
    if (expiry != never) key.set_expires_at(to_millis(expiry));
  } else {
    throw std::invalid_argument("a key has only id, grants, account, ociPublicKey and expires");
  }
}

}  // namespace

pb::AccessKey read_new_key(const Call& call) {
  boost::system::error_code error;
  const std::string& text = call.request.body;
  const json::value body = text.size() <= key_body_bytes_max ? json::parse(text, error) : json::value();
  if (!body.is_object()) {
    throw Error(aws::errors::malformed_input, "The body must be a JSON object, in at most {} bytes.",
                key_body_bytes_max);
  }
  pb::AccessKey key;
  key.set_id(auth::random_key_id());
  key.set_created_at(to_millis(auth::wall_time()));
  for (const auto& [name, value] : body.get_object()) {
    try {
      read_key_member(key, name, value);
    } catch (const std::invalid_argument& mistake) {
      // The value is not quoted, since it may be a private key that was given by mistake.
      throw Error(aws::errors::invalid_parameter_value, "{}: {}.", excerpt(name), mistake.what());
    }
  }
  return key;
}

}  // namespace sluice::admin
