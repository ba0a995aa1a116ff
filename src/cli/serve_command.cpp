#include <algorithm>
#include <array>
#include <memory>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "base/process_limits.h"
#include "base/text.h"
#include "cli/commands.h"
#include "http/cors.h"
#include "net/allowed_endpoints.h"
#include "net/authority.h"
#include "server/memory_plan.h"
#include "server/serve.h"

namespace sluice {
namespace {

constexpr std::uint64_t memory_bytes_min = 64 << 20;
constexpr std::size_t public_path_bytes_max = 255;

// A request may come with the path or without it, so it must not begin as one of the server's own does.
std::string check_public_path(std::string_view path) {
  constexpr auto own_routes = std::to_array<std::string_view>({"admin", "console", "healthz", "metrics", "readyz"});
  if (path.empty()) return {};
  if (path.size() > public_path_bytes_max) return fmt::format("give a path of up to {} bytes", public_path_bytes_max);
  path.remove_prefix(1);
  const std::string_view first = path.substr(0, path.find('/'));
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  for (bool more = true; more;) {
    more = path.find('/') != std::string_view::npos;
    const std::string_view segment = take_piece(path, '/');
    if (segment.empty() || segment.starts_with('.') || !std::ranges::all_of(segment, allowed))
      return "give a path such as /sluice, whose parts hold letters, digits, -, _ and periods, and begin with no "
             "period";
  }
  if (std::ranges::count(own_routes, first) == 0 && !std::ranges::all_of(first, absl::ascii_isdigit)) return {};
  return fmt::format("the path cannot begin with /{}, which could be taken for one of the server's own", first);
}

std::string check_public_url(std::string& text) {
  if (text.ends_with('/')) text.pop_back();
  const auto url = boost::urls::parse_absolute_uri(text);
  const bool plain = url && (url->scheme() == "http" || url->scheme() == "https") && !url->encoded_host().empty() &&
                     !url->has_userinfo() && !url->has_query();
  if (!plain) return "give a scheme, a host and perhaps a path, such as https://example.com/sluice";
  return check_public_path(url->encoded_path());
}

std::string check_allowed_origin(std::string& text) {
  const std::optional<std::string> origin = http::normal_origin(text);
  if (!origin) return "give a scheme, a host and perhaps a port, such as http://localhost:3000, with no path or *";
  text = *origin;
  return {};
}

std::string check_allowed_host(const std::string& text) {
  const std::optional<net::Authority> authority = net::parse_authority(text);
  if (authority && authority->host == text) return {};
  return "give a host's name, such as queues.example.com, with no scheme, port, path or *";
}

std::string check_trusted_proxy(const std::string& text) {
  const std::string address = net::address_bytes(std::string_view(text).substr(0, text.find('/')));
  if (net::unmapped(address) != address) return "write an IPv4 address as IPv4, such as 10.0.0.0/8";
  const bool valid = net::AddressBlock::parse(text) && !text.ends_with('/');
  return valid ? "" : "give an address, or a CIDR block such as 10.0.0.0/8";
}

// The flag may be repeated. Its variable separates values with commas, and its key in the config file takes a list.
CLI::Option* as_list(CLI::Option* option) { return option->delimiter(',')->allow_extra_args(false)->default_str(""); }

std::string check_region(const std::string& text) {
  const auto allowed = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-'; };
  const bool valid = !text.empty() && text.size() <= 32 && std::all_of(text.begin(), text.end(), allowed);
  return valid ? "" : "give up to 32 lower-case letters, digits and hyphens";
}

std::string check_memory_bytes(const std::string& text) {
  const std::uint64_t bytes = parse_number<std::uint64_t>(text).value_or(1);
  const bool valid = bytes == 0 || (bytes >= memory_bytes_min && bytes <= MemoryAccount::unlimited);
  return valid ? "" : "give a size of at least 64MiB, or 0";
}

void add_addressing_flags(CLI::App& command, ServeOptions& options) {
  command.add_option("--listen", options.listen, "The address of the one HTTP port")->type_name("HOST:PORT");
  command.add_option("--stomp-listen", options.stomp_listen, "Also serve STOMP, on this address")
      ->type_name("HOST:PORT");
  command.add_option("--public-url", options.public_url, "How queue URLs begin, if not as each request did")
      ->transform(CLI::Validator(check_public_url, ""))
      ->type_name("URL");
  command.add_option("--account", options.account, "The account in queue URLs and ARNs")->check(check_account);
  command.add_option("--region", options.region, "The region in ARNs and OCIDs")->check(check_region);
}

void add_security_flags(CLI::App& command, ServeOptions& options) {
  command.add_flag("--allow-anonymous", options.allow_anonymous, "Let anyone in, on an address that is not loopback");
  command.add_option("--tls-cert", options.tls_cert, "Speak only TLS, with this PEM certificate chain")
      ->type_name("FILE");
  command.add_option("--tls-key", options.tls_key, "The certificate's private key, in PEM")->type_name("FILE");
  command.add_option("--master-key-file", options.master_key_file, "Encrypt messages at rest, under these keys")
      ->type_name("FILE");
  as_list(command.add_option("--allow-endpoint", options.allowed_endpoints,
                             "Let topics deliver over HTTP to here; repeatable"))
      ->check(net::AllowedEndpoints::check)
      ->type_name("HOST|CIDR");
  command.add_option("--endpoint-ca-file", options.endpoint_ca_file, "Trust these PEM certificates at HTTPS endpoints")
      ->check(CLI::ExistingFile.description(""))
      ->type_name("FILE");
  command.add_option("--max-connections", options.admission.connections_max,
                     "Further clients wait; 0 is what the limit on open files allows");
  command
      .add_option("--buffer-bytes", options.admission.buffer_bytes_max,
                  "Memory for requests and answers in transit, on each port")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(1ULL << 20, 1ULL << 40));
}

void add_proxy_and_browser_flags(CLI::App& command, ServeOptions& options) {
  const auto trust = [&options](const std::vector<std::string>& texts) {
    options.admission.trusted_proxies.clear();
    for (const std::string& text : texts) options.admission.trusted_proxies.push_back(*net::AddressBlock::parse(text));
  };
  as_list(command.add_option_function<std::vector<std::string>>(
              "--trusted-proxy", trust, "Believe X-Forwarded-For and -Proto from here; repeatable"))
      ->check(check_trusted_proxy)
      ->type_name("CIDR");
  as_list(command.add_option("--allow-origin", options.admission.allowed_origins,
                             "Let this site's pages call from a browser; repeatable"))
      ->transform(CLI::Validator(check_allowed_origin, ""))
      ->type_name("ORIGIN");
  as_list(
      command.add_option("--allow-host", options.allowed_hosts, "Without keys, answer to this name too; repeatable"))
      ->check(check_allowed_host)
      ->type_name("HOST");
}

void add_storage_flags(CLI::App& command, ServeOptions& options) {
  const auto bytes = CLI::AsSizeValue(false).description("");
  CLI::Option* data =
      command.add_option("--data", options.data, "The directory that holds the queues")->type_name("DIR");
  CLI::Option* memory =
      command.add_flag("--memory", options.memory, "Keep everything in memory, and lose it on exit")->excludes(data);
  command.add_option("--store", options.store, "Be a node of the cluster in this PostgreSQL database")
      ->type_name("postgresql://…")
      ->check(check_store)
      ->excludes(data)
      ->excludes(memory);
  command.add_option("--store-connections", options.store_connections, "The most connections to that database")
      ->check(CLI::Range(4, 256));
  command.add_option("--advertise", options.advertise, "Where the other nodes reach this one")
      ->type_name("HOST[:PORT]");
  command
      .add_option("--takeover-millis", options.takeover_millis,
                  "Silence after which other nodes take this one's shards")
      ->check(CLI::Range(500, 60'000));
  command.add_option("--threads", options.threads, "Threads for requests and shards")
      ->check(CLI::Range(1U, shards_max));
  command.add_option("--shards", options.shards, "At least this many shards, each with its own log; 0 is one a thread")
      ->check(CLI::Range(0U, shards_max));
  command
      .add_option("--memory-bytes", options.memory_bytes, "The most memory to use; 0 is three quarters of the limit")
      ->transform(bytes)
      ->check(check_memory_bytes);
  command.add_option("--cache-bytes", options.storage.cache_bytes, "Memory for recent bodies, such as 512MiB")
      ->transform(bytes);
  command.add_option("--segment-bytes", options.storage.segment_bytes_max, "The size that log files grow to")
      ->transform(bytes)
      ->check(CLI::Range(64 << 10, 1 << 30));
}

void name_variables(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    std::string variable = "SLUICE_" + absl::AsciiStrToUpper(option->get_lnames().front());
    std::replace(variable.begin(), variable.end(), '-', '_');
    option->envname(variable);
  }
}

}  // namespace

void add_serve_command(CLI::App& app) {
  const auto options = std::make_shared<ServeOptions>();
  options->threads = std::min(usable_cores(), shards_max);

  CLI::App& command = *app.add_subcommand("serve", "Run the server");
  command.option_defaults()->always_capture_default();
  add_addressing_flags(command, *options);
  add_storage_flags(command, *options);
  add_security_flags(command, *options);
  add_proxy_and_browser_flags(command, *options);
  command.add_flag("--no-aio", options->storage.no_aio, "Write the logs only on threads, never through Linux's AIO");
  command.add_flag("--aws-cooldowns", options->aws_cooldowns, "Keep SQS's 60 s waits after a purge or delete");
  command.add_option("--log-format", options->log_format, "How the log on standard error is written")
      ->check(CLI::IsMember({"text", "json"}));
  command.add_option("--config", options->config, "A TOML file of these flags, keys and queues")->type_name("FILE");
  name_variables(command);

  command.callback([&command, options] {
    const ConfigFile config(options->config);
    apply_config(config, command);
    fit_to_memory(*options, {.threads = command.count("--threads") != 0,
                             .cache = command.count("--cache-bytes") != 0,
                             .buffers = command.count("--buffer-bytes") != 0,
                             .segments = command.count("--segment-bytes") != 0});
    serve(*options, config);
  });
}

}  // namespace sluice
