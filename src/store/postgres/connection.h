#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include <absl/functional/function_ref.h>

#include "store/log.h"
#include "store/postgres/hosts.h"

struct pg_conn;
struct pg_result;

namespace sluice::postgres {

struct Bytes {
  std::string_view data;
};

// A bigint, a text or a bytea. Unsigned numbers keep their bits, so the large ones are negative in the database.
struct Parameter {
  Parameter(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}
  Parameter(const std::string& text) : value(std::string_view(text)) {}
  Parameter(Bytes bytes) : value(bytes) {}

  std::variant<std::int64_t, std::string_view, Bytes> value;
};

class Rows {
 public:
  explicit Rows(pg_result* result = nullptr);

  [[nodiscard]] int size() const;

  // Reads a bigint or a boolean. NULL reads as 0.
  [[nodiscard]] std::uint64_t number(int row, int column) const;
  [[nodiscard]] std::string_view bytes(int row, int column) const;

 private:
  std::shared_ptr<pg_result> result_;
};

using RunStatement = absl::FunctionRef<Rows(const std::string& statement, std::initializer_list<Parameter> parameters)>;

using Deadline = std::chrono::steady_clock::time_point;

StoreError database_error(std::string cause);

// The server closed the session for being idle, before it read the statement.
class SessionExpired : public StoreError {
 public:
  using StoreError::StoreError;
};

// Where the newest of a process's connections found the primary.
struct KnownPrimary {
  std::atomic<std::size_t> host = 0;
  std::atomic<std::uint64_t> started_at = 0;  // Tells one server from another, whichever pooler leads to it.
};

// One session on whichever of a connection string's hosts is the primary. Calls block, come from one thread at a time,
// and throw StoreError. A statement that gets no answer in time is cancelled.
class Connection {
 public:
  explicit Connection(const std::string& url, std::shared_ptr<KnownPrimary> primary = std::make_shared<KnownPrimary>());
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Sends the statement as it is, so a transaction that one call begins goes on in the next.
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters, Deadline deadline);

  // Runs the statement as one transaction, in one round trip, with the isolation and timeouts that Sluice relies on.
  // They end with the transaction, so this works through a pooler.
  Rows transact(const std::string& statement, std::initializer_list<Parameter> parameters, Millis timeout);

  // After a throw: whether only the statement failed, so that the connection can be used again.
  [[nodiscard]] bool sound() const { return sound_; }

  // Whether an idle connection still leads to the primary, as far as is known without asking.
  [[nodiscard]] bool still_open() const;

 private:
  static void note_warning(void* connection, const pg_result* notice);
  void open(const std::string& url, const Hosts& hosts, const Host& host);
  void send(const char* statement, std::initializer_list<Parameter> parameters = {});
  Rows finish(Deadline deadline);
  pg_result* next_result(Deadline deadline);
  void wait_for(short events, Deadline deadline);
  void cancel() const;
  [[nodiscard]] bool superseded() const;
  [[noreturn]] void fail() const;

  const std::shared_ptr<KnownPrimary> primary_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  std::uint64_t server_started_at_ = 0;  // 0 until the server has answered as the primary.
  bool sound_ = true;
  bool committed_only_locally_ = false;
};

}  // namespace sluice::postgres
