#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/time.h"
#include "store/postgres/connection.h"

namespace sluice::postgres {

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
