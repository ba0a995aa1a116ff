#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "auth/keys.h"
#include "auth/rsa.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/secret_file.h"
#include "crypto/cipher.h"
#include "crypto/primitives.h"

namespace sluice {
namespace {

struct KeygenOptions {
  std::string id;
  std::map<std::string_view, std::vector<std::string>> grants;  // By the name of their kind.
  std::string oci_private_key;
  bool master = false;
};

// A channel's id has no control character, so these are all that TOML needs escaped.
std::string grant_line(std::string_view name, std::vector<std::string> queues) {
  for (std::string& text : queues) absl::StrReplaceAll({{"\\", "\\\\"}, {"\"", "\\\""}}, &text);
  return queues.empty() ? "" : fmt::format("{} = [\"{}\"]\n", name, fmt::join(queues, "\", \""));
}

// A master key's name may be a KMS alias or ARN, so it takes more characters than a key's id.
void check_id(const KeygenOptions& options) {
  if (options.id.empty()) return;
  if (options.master && std::ranges::all_of(options.id, absl::ascii_isgraph) && !options.id.starts_with('#')) return;
  const std::string mistake =
      options.master ? "give ASCII without spaces, not starting with #" : auth::check_key_id(options.id);
  if (!mistake.empty()) throw CLI::ValidationError("--id", mistake);
}

std::string make_key_entry(const KeygenOptions& options) {
  const std::string id = options.id.empty() ? auth::random_key_id() : options.id;
  std::string entry = fmt::format("\n[[keys]]\nid = \"{}\"\nsecret = \"{}\"\n", id, auth::random_secret());
  std::string grants;
  for (const auth::GrantKind& kind : auth::all_grant_kinds())
    grants += grant_line(kind.name, options.grants.at(kind.name));
  entry += grants.empty() ? grant_line("manage", {"*"}) : grants;
  if (options.oci_private_key.empty()) return entry;

  const auth::RsaKeyPair pair = auth::generate_rsa_key_pair();
  write_secret_file(options.oci_private_key, pair.private_pem);
  return fmt::format("{}# fingerprint={}\noci_public_key = \"\"\"\n{}\"\"\"\n", entry,
                     auth::RsaPublicKey(pair.public_pem).fingerprint(), pair.public_pem);
}

std::string make_master_key_line(const KeygenOptions& options) {
  return fmt::format("{} {}\n", options.id.empty() ? "default" : options.id,
                     to_base64(secure_random_bytes(cipher_key_bytes)));
}

}  // namespace

void add_keygen_command(CLI::App& app) {
  const auto options = std::make_shared<KeygenOptions>();
  CLI::App& command = *app.add_subcommand("keygen", "Print a new key, to append to sluice.toml");
  command.footer(
      "QUEUES is a name, or a prefix followed by *. To grant only some channels, add ~ and a selector, as in\n"
      "'orders~acme/*'. Without any grant, the key manages every queue.");
  command.add_option("--id", options->id, "Its id or name, if not a random one");
  CLI::Option* master = command.add_flag("--master", options->master, "Print a line for --master-key-file instead");
  for (const auth::GrantKind& kind : auth::all_grant_kinds()) {
    command.add_option(fmt::format("--{}", kind.name), options->grants[kind.name], std::string(kind.help))
        ->check(auth::check_grant)
        ->type_name("QUEUES")
        ->excludes(master);
  }
  command
      .add_option("--oci-private-key", options->oci_private_key,
                  "Also make an OCI API key, and write it to this new file")
      ->type_name("FILE")
      ->excludes(master);
  command.callback([options] {
    check_id(*options);
    fmt::print("{}", options->master ? make_master_key_line(*options) : make_key_entry(*options));
  });
}

}  // namespace sluice
