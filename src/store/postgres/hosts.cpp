#include "store/postgres/hosts.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include <absl/strings/str_split.h>
#include <libpq-fe.h>

#include "base/text.h"
#include "store/log.h"

namespace sluice::postgres {
namespace {

using Setting = std::pair<const char*, const char*>;

// Later settings override earlier ones, unless they are empty. The defaults detect a dead host within seconds.
PGconn* call_with_settings(decltype(PQconnectdbParams) connect, const std::string& url,
                           std::initializer_list<Setting> overrides) {
  std::vector<Setting> settings{{"target_session_attrs", "read-write"},
                                {"connect_timeout", "2"},
                                {"tcp_user_timeout", "3000"},
                                {"keepalives_idle", "1"},
                                {"keepalives_interval", "1"},
                                {"application_name", "sluice"},
                                {"dbname", url.c_str()}};
  settings.insert(settings.end(), overrides);
  std::vector<const char*> keys(settings.size() + 1);
  std::vector<const char*> values(settings.size() + 1);
  std::ranges::transform(settings, keys.begin(), &Setting::first);
  std::ranges::transform(settings, values.begin(), &Setting::second);
  return connect(keys.data(), values.data(), 1);
}

// Includes what the environment and a service file add. The invalid sslmode stops libpq before it connects.
std::map<std::string, std::string> settings_in_force(const std::string& url) {
  const std::unique_ptr<PGconn, void (*)(PGconn*)> unconnected(
      call_with_settings(PQconnectStartParams, url, {{"sslmode", "invalid"}}), PQfinish);
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfo(unconnected.get()),
                                                                               PQconninfoFree);
  std::map<std::string, std::string> settings;
  for (const PQconninfoOption* option = options.get(); option && option->keyword; ++option) {
    if (option->val) settings[option->keyword] = option->val;
  }
  return settings;
}

std::vector<std::string> split_setting(const std::string& list) {
  if (list.empty()) return {};
  return absl::StrSplit(list, ',');
}

// libpq ends the login at the first @ or /. It would take the rest of such a password for a host or port, and print it.
bool has_unencoded_login(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) return false;
  std::string_view rest = url.substr(scheme_end + 3);
  rest = take_piece(rest, '?');
  const std::size_t last_at = rest.rfind('@');
  if (last_at == std::string_view::npos || rest.find_first_of("@/") == last_at) return false;
  const bool in_database_name = rest.rfind('/') < last_at;
  if (!in_database_name) return true;
  // Then what comes before the name must be hosts, with numbers for ports.
  std::string_view hosts = take_piece(rest, '/');
  hosts.remove_prefix(hosts.find('@') + 1);
  const std::size_t colon = hosts.find_last_of(":],");
  return colon != std::string_view::npos && hosts[colon] == ':' && !parse_number<int>(hosts.substr(colon + 1));
}

}  // namespace

void check_connection_string(const std::string& url) {
  // libpq's own error message would quote the password.
  PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
  const bool valid = parsed && !has_unencoded_login(url);
  PQconninfoFree(parsed);
  if (valid) return;
  throw StoreError(
      "the store must be a connection string, such as postgresql://user@host:5432/database. Check the names of its "
      "parameters, and in a password write @ as %40, / as %2F, & as %26 and % as %25");
}

Hosts hosts_of(const std::string& url) {
  std::map<std::string, std::string> settings = settings_in_force(url);
  const int seconds = parse_number<int>(settings["connect_timeout"]).value_or(0);
  const std::string& kind = settings["target_session_attrs"];
  Hosts hosts{.patience = seconds > 0 ? Seconds{seconds} : Seconds{3600}};
  if (kind == "read-write") hosts.unfit = "current_setting('transaction_read_only')::boolean";
  if (kind == "primary") hosts.unfit = "pg_is_in_recovery()";

  const std::vector<std::string> names = split_setting(settings["host"]);
  const std::vector<std::string> addresses = split_setting(settings["hostaddr"]);
  const std::vector<std::string> ports = split_setting(settings["port"]);
  const std::size_t count = std::max({names.size(), addresses.size(), std::size_t{1}});
  const auto complete = [count](const std::vector<std::string>& list) {
    return list.empty() || (list.size() == count && std::ranges::none_of(list, &std::string::empty));
  };
  // libpq is left with lists that have gaps or do not match, which it fills in or refuses.
  if (hosts.unfit.empty() || !complete(names) || !complete(addresses) || (ports.size() > 1 && ports.size() != count)) {
    hosts.each.emplace_back();
    return hosts;
  }
  for (std::size_t at = 0; at < count; ++at) {
    Host& host = hosts.each.emplace_back(Host{.session_kind = "any"});
    if (!names.empty()) host.name = names[at];
    if (!addresses.empty()) host.address = addresses[at];
    if (ports.size() > 1) host.port = ports[at].empty() ? "5432" : ports[at];
  }
  return hosts;
}

pg_conn* log_in(const std::string& url, const Host& host) {
  return call_with_settings(PQconnectdbParams, url,
                            {{"host", host.name.c_str()},
                             {"hostaddr", host.address.c_str()},
                             {"port", host.port.c_str()},
                             {"target_session_attrs", host.session_kind.c_str()}});
}

}  // namespace sluice::postgres
