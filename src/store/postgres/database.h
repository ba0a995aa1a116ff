#pragma once

#include <concepts>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"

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

class Connection;

// Runs statements on whichever of a connection string's hosts is the primary. Each statement is its own transaction and
// leaves no session state, so a connection pooler can be used. Calls block, and are safe from any thread.
class Database {
 public:
  // Connects on first use. Throws StoreError if `url` is malformed; the error does not quote it.
  Database(std::string url, std::size_t connections_max, Millis timeout);
  ~Database();

  // Throws StoreError. The statement may then have committed or not, or may commit later.
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters = {});

 private:
  std::unique_ptr<Connection> borrow();
  void give_back(std::unique_ptr<Connection> connection);

  const std::string url_;
  const Millis timeout_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t unborrowed_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace sluice::postgres
