#pragma once

#include <string>
#include <vector>

#include "base/time.h"

struct pg_conn;

namespace sluice::postgres {

// One place to look for the primary. An empty field leaves that setting as the connection string has it.
struct Host {
  std::string name;
  std::string address;
  std::string port;
  std::string session_kind;  // libpq's target_session_attrs.
};

struct Hosts {
  std::vector<Host> each;
  Millis patience{0};  // How long one may take to answer.
  std::string unfit;   // An SQL condition that rules a host out. Empty if the connection string allows a standby.
};

// Throws StoreError if `url` is malformed. The error does not quote it.
void check_connection_string(const std::string& url);

// Splits a connection string's hosts, so that each can be asked whether it takes writes. libpq would believe what a
// host says at login, and a pooler then repeats what its server once said, even if that is now promoted or dead.
Hosts hosts_of(const std::string& url);

// Blocks. The caller checks the handle's status, and frees it.
pg_conn* log_in(const std::string& url, const Host& host);

}  // namespace sluice::postgres
