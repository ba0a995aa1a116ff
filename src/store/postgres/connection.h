#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "store/log.h"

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

using Deadline = std::chrono::steady_clock::time_point;

// Throws StoreError if `url` is malformed. The error does not quote it.
void check_connection_string(const std::string& url);

StoreError database_error(std::string cause);

// One session on whichever of a connection string's hosts is the primary. Calls block, come from one thread at a time,
// and throw StoreError. After a throw, do not use it again.
class Connection {
 public:
  explicit Connection(const std::string& url);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Sends the statement as it is, so a transaction that one call begins goes on in the next.
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters, Deadline deadline);

  [[nodiscard]] bool still_open() const;

 private:
  static void note_warning(void* connection, const pg_result* notice);
  void send(const std::string& statement, std::initializer_list<Parameter> parameters);
  pg_result* next_result(Deadline deadline);
  void wait_for(short events, Deadline deadline);
  [[noreturn]] void fail() const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  bool committed_only_locally_ = false;
};

}  // namespace sluice::postgres
