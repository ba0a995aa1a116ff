// Listing, creating and revoking keys. Only the answer to a creation holds a secret.

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <boost/json/value_from.hpp>

#include "api/admin/operations.h"
#include "api/common/audit.h"
#include "api/common/standing.h"
#include "auth/key_changes.h"
#include "base/text.h"
#include "telemetry/log.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t keys_listed_max = 1000;
constexpr std::size_t key_page_bytes = 1 << 20;  // A page ends with the key that exceeds this, as stored.

json::object describe_grants(const auth::Grants& grants) {
  json::object described;
  for (const auth::GrantKind& kind : auth::all_grant_kinds()) {
    const std::vector<std::string> texts = grants.texts(kind.permission);
    if (!texts.empty()) described.emplace(kind.name, json::value_from(texts));
  }
  return described;
}

json::object describe_key(const Call& call, const auth::Key& key) {
  json::object entry{{"id", key.id},
                     {"source", "config"},
                     {"state", "active"},
                     {"account", key.account.empty() ? call.options.account : key.account},
                     {"grants", describe_grants(key.grants)}};
  if (key.oci_key) entry.emplace("ociFingerprint", key.oci_key->fingerprint());
  return entry;
}

json::object describe_key(const Call& call, const pb::AccessKey& key) {
  json::object entry =
      describe_key(call, auth::Key{.id = key.id(), .account = key.account(), .grants = auth::grants_of(key)});
  entry["source"] = "managed";
  if (!call.broker.keyring().open_secret(key.sealed_secret())) entry["state"] = "unreadable";
  if (auth::overrides(*call.gate.keys().configured(), key)) entry["state"] = "overridden";
  if (expiry_of(key) <= auth::wall_time()) entry["state"] = "expired";
  entry.emplace("createdAt", key.created_at());
  if (key.expires_at() != 0) entry.emplace("expiresAt", key.expires_at());
  if (!key.oci_fingerprint().empty()) entry.emplace("ociFingerprint", key.oci_fingerprint());
  return entry;
}

// A key of the config file and a managed one can have the same id. They stay on one page.
struct Namesakes {
  auth::KeyPtr configured;
  AccessKeyPtr managed;
};

// The ways in which the ids of managed keys spell this prefix, in upper and lower case, in order.
std::set<std::string> spellings_of(std::string_view prefix, const Catalog& catalog) {
  std::set<std::string> spellings{""};
  for (const char letter : prefix) {
    std::set<std::string> longer;
    for (const std::string& start : spellings) {
      for (const char next : {absl::ascii_toupper(letter), absl::ascii_tolower(letter)}) {
        if (!catalog.access_keys()->list(start + next, "", 1).empty()) longer.insert(start + next);
      }
    }
    spellings = std::move(longer);
  }
  return spellings;
}

// Has at least the first `count` ids.
std::map<std::string, Namesakes> find_keys(const Call& call, std::size_t count) {
  const std::string_view prefix = call.text("search");
  const std::string_view after = call.text("after");
  std::map<std::string, Namesakes> found;
  const std::shared_ptr<const auth::KeySet> configured = call.gate.keys().configured();
  for (const auto& [id, key] : configured->by_id()) {
    if (id > after && equal_ignoring_case(std::string_view(id).substr(0, prefix.size()), prefix) &&
        found.size() < count)
      found[id].configured = key;
  }
  const Catalog& catalog = call.broker.catalog();
  for (const std::string& spelling : spellings_of(prefix, catalog)) {
    const std::vector<AccessKeyPtr> managed = catalog.access_keys()->list(spelling, after, count);
    for (const AccessKeyPtr& key : managed) found[key->id()].managed = key;
    count -= managed.size();
  }
  return found;
}

Task<> change_keys(const Call& call, CatalogEditor edit) {
  try {
    co_await api::change_catalog(call, std::move(edit));
  } catch (const auth::KeyConflict& conflict) {
    throw Error(errors::conflict, "{}", conflict.what());
  }
}

void log_key_change(const Call& call, std::string_view id, std::string_view deed) {
  log_info(fmt::format("The key {} was {} by {}", id, deed,
                       call.caller.key() ? call.caller.key_id() : "an unsigned request"));
}

}  // namespace

Task<json::object> list_keys(const Call& call) {
  call.caller.require_administrator();
  const std::uint32_t limit = call.number("limit", 100, keys_listed_max);
  json::object output;
  json::array keys;
  std::size_t bytes = 0;
  for (const auto& [id, namesakes] : find_keys(call, limit + 1)) {
    if (keys.size() >= limit || bytes > key_page_bytes) {
      output.emplace("next", keys.back().at("id"));
      break;
    }
    if (namesakes.configured) keys.emplace_back(describe_key(call, *namesakes.configured));
    if (!namesakes.managed) continue;
    keys.emplace_back(describe_key(call, *namesakes.managed));
    bytes += namesakes.managed->ByteSizeLong();
  }
  output.emplace("keys", std::move(keys));
  co_return output;
}

Task<json::object> create_key(const Call& call) {
  call.caller.require_administrator();
  if (call.server.allows_anonymous) {
    throw Error(errors::conflict, "With --allow-anonymous anyone could take the server over, so it has no keys.");
  }
  pb::AccessKey key = read_new_key(call);
  const std::string secret = auth::random_secret();
  CatalogEditor create = [&](CatalogEdit& edit) {
    api::require_standing(call);  // Of two who race to make the first key, only one may.
    auth::create_key(edit, call.gate, call.broker.keyring(), key, secret);
  };
  co_await change_keys(call, std::move(create));
  log_key_change(call, key.id(), "created");
  json::object output = describe_key(call, key);
  output.emplace("secret", secret);
  co_return output;
}

Task<json::object> revoke_key(const Call& call) {
  call.caller.require_administrator();
  const std::string& id = call.path_arguments.front();
  CatalogEditor revoke = [&](CatalogEdit& edit) {
    api::require_standing(call);
    if (!auth::revoke_key(edit, call.gate, id)) throw Error(errors::not_found, "There is no key {}.", excerpt(id));
  };
  co_await change_keys(call, std::move(revoke));
  log_key_change(call, id, "revoked");
  json::object output{{"id", id}};
  co_return output;
}

}  // namespace sluice::admin
