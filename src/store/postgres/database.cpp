#include "store/postgres/database.h"

#include <chrono>
#include <utility>

#include <absl/cleanup/cleanup.h>

namespace sluice::postgres {

Database::Database(std::string url, std::size_t connections_max, Millis timeout)
    : Database(std::make_shared<ConnectionPool>(std::move(url), connections_max), Use::anything, timeout) {}

Database::Database(std::shared_ptr<ConnectionPool> pool, Use use, Millis timeout)
    : pool_(std::move(pool)), timeout_(timeout), borrower_{use} {}

Rows Database::run(const std::string& statement, std::initializer_list<Parameter> parameters) {
  for (const Deadline deadline = std::chrono::steady_clock::now() + timeout_;;) {
    std::unique_ptr<Connection> connection = pool_->borrow(borrower_, deadline);
    const absl::Cleanup return_it = [&] { pool_->give_back(borrower_, std::move(connection)); };
    try {
      return connection->transact(statement, parameters, timeout_);
    } catch (const SessionExpired&) {
      if (std::chrono::steady_clock::now() >= deadline) throw;
    }
  }
}

}  // namespace sluice::postgres
