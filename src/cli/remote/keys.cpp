// The commands that create, list and revoke keys.

#include <array>
#include <filesystem>
#include <fstream>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <fmt/format.h>

#include "auth/rsa.h"
#include "base/text.h"
#include "cli/remote/actions.h"
#include "cli/remote/commands.h"
#include "cli/remote/terminal.h"
#include "cli/secret_file.h"

namespace sluice::remote {
namespace {

// It is checked here, so that a private key given by mistake never leaves this machine.
std::string read_public_key(const std::string& path) {
  std::array<char, 16 << 10> bytes{};
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::string pem(bytes.data(), file.read(bytes.data(), bytes.size()).gcount());
  try {
    const auth::RsaPublicKey valid(pem);
  } catch (const std::invalid_argument& mistake) {
    throw std::runtime_error(fmt::format("{}: {}", path, mistake.what()));
  }
  return pem;
}

json::object describe_new_key(const Arguments& arguments) {
  json::object grants;
  for (const auto& [kind, texts] : arguments.grants) {
    if (!texts.empty()) grants.emplace(kind, json::value_from(texts));
  }
  // As with keygen. A key of another account is for policies to name, so it gets nothing that was not asked for.
  if (grants.empty() && arguments.account.empty()) grants["manage"].emplace_array().emplace_back("*");
  json::object key{{"grants", std::move(grants)}};
  if (!arguments.key_id.empty()) key.emplace("id", arguments.key_id);
  if (!arguments.account.empty()) key.emplace("account", arguments.account);
  if (!arguments.expires.empty()) key.emplace("expires", arguments.expires);
  if (!arguments.oci_public_key.empty()) key.emplace("ociPublicKey", read_public_key(arguments.oci_public_key));
  return key;
}

// The private key is saved first, so that the server never has a key that nobody can use.
json::object create_with_new_pair(Session& session, json::object key, const std::string& path) {
  const auth::RsaKeyPair pair = auth::generate_rsa_key_pair();
  write_secret_file(path, pair.private_pem);
  key.emplace("ociPublicKey", pair.public_pem);
  try {
    return session.admin("POST", "keys", {}, json::serialize(key));
  } catch (const Unreachable&) {
    throw;  // The key may exist.
  } catch (const std::runtime_error&) {
    std::filesystem::remove(path);
    throw;
  }
}

// To the second, such as 2031-01-31T18:00:00Z.
std::string time_at(const json::value& key, std::string_view name, std::string_view when_absent) {
  const std::int64_t millis = number_at(key, name);
  return millis == 0 ? std::string(when_absent) : to_rfc3339(from_millis(millis)).substr(0, 19) + 'Z';
}

std::string summarize_grants(const json::value& key) {
  std::vector<std::string> kinds;
  for (const auto& [kind, texts] : key.at("grants").as_object()) {
    kinds.push_back(
        fmt::format("{} {}", std::string_view(kind), fmt::join(json::value_to<std::vector<std::string>>(texts), ", ")));
  }
  return kinds.empty() ? "none" : fmt::to_string(fmt::join(kinds, "; "));
}

}  // namespace

void create_key(Session& session, const Arguments& arguments) {
  const json::object wanted = describe_new_key(arguments);
  const json::value key = arguments.oci_private_key.empty()
                              ? session.admin("POST", "keys", {}, json::serialize(wanted))
                              : create_with_new_pair(session, wanted, arguments.oci_private_key);
  if (arguments.json) return print_json(key);
  const auto print = [](std::string_view name, const std::string& value) {
    if (!value.empty()) print_line(fmt::format("{} = \"{}\"", name, value));
  };
  print("id", text_at(key, "id"));
  print("secret", text_at(key, "secret"));
  print("fingerprint", text_at(key, "ociFingerprint"));
  print("grants", summarize_grants(key));
  print("expires", time_at(key, "expiresAt", "never"));
}

void list_keys(Session& session, const Arguments& arguments) {
  Query query{{"search", arguments.search}, {"limit", "1000"}};
  Table table({"KEY", "SOURCE", "STATE", "ACCOUNT", "CREATED", "EXPIRES", "GRANTS"});
  do {
    const json::value page = session.admin("GET", "keys", query);
    for (const json::value& key : list_at(page, "keys")) {
      if (arguments.json) print_json(key);
      table.add({text_at(key, "id"), text_at(key, "source"), text_at(key, "state"), text_at(key, "account"),
                 time_at(key, "createdAt", "-"), time_at(key, "expiresAt", "never"), summarize_grants(key)});
    }
    query["after"] = text_at(page, "next");
  } while (!query["after"].empty());
  if (!arguments.json) table.print();
}

void revoke_key(Session& session, const Arguments& arguments) {
  const json::value revoked = session.admin("DELETE", key_path(arguments.key_id));
  arguments.json ? print_json(revoked) : print_line("Revoked " + arguments.key_id);
}

}  // namespace sluice::remote
