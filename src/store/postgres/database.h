#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/time.h"
#include "store/postgres/connection_pool.h"

namespace sluice::postgres {

// Runs statements on whichever of a connection string's hosts is the primary. Each statement is its own transaction and
// leaves no session state, so a connection pooler can be used. Calls block, and are safe from any thread.
class Database {
 public:
  // Has a pool of its own, and connects on first use. Throws StoreError if `url` is malformed.
  Database(std::string url, std::size_t connections_max, Millis timeout);

  // Is one of the borrowers of `pool`.
  Database(std::shared_ptr<ConnectionPool> pool, Use use, Millis timeout);

  // Waits up to the timeout for a connection, and as long again for the answer. Throws StoreError. The statement may
  // then have committed or not, or may commit later.
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters = {});

 private:
  const std::shared_ptr<ConnectionPool> pool_;
  const Millis timeout_;
  Borrower borrower_;
};

}  // namespace sluice::postgres
