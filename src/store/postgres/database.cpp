#include "store/postgres/database.h"

#include <chrono>
#include <utility>

#include <absl/cleanup/cleanup.h>

namespace sluice::postgres {

Database::Database(std::string url, std::size_t connections_max, Millis timeout)
    : url_(std::move(url)), timeout_(timeout), unborrowed_(connections_max) {
  check_connection_string(url_);
}

Database::~Database() = default;

// A connection that failed in any way is closed, so that the next one looks for the primary afresh.
Rows Database::run(const std::string& statement, std::initializer_list<Parameter> parameters) {
  std::unique_ptr<Connection> sound;
  std::unique_ptr<Connection> connection = borrow();
  const absl::Cleanup return_it = [&] { give_back(std::move(sound)); };
  if (!connection) connection = std::make_unique<Connection>(url_);
  Rows rows = connection->run(statement, parameters, std::chrono::steady_clock::now() + timeout_);
  sound = std::move(connection);
  return rows;
}

// Takes a place in the pool. Returns an idle connection, or null if the caller should open a new one.
std::unique_ptr<Connection> Database::borrow() {
  std::unique_lock lock(mutex_);
  if (!returned_.wait_for(lock, timeout_, [this] { return unborrowed_ > 0; })) {
    throw database_error("every connection stayed busy");
  }
  --unborrowed_;
  while (!idle_.empty()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection->still_open()) return connection;
  }
  return nullptr;
}

void Database::give_back(std::unique_ptr<Connection> connection) {
  const std::lock_guard lock(mutex_);
  if (connection) {
    idle_.push_back(std::move(connection));
  } else {
    idle_.clear();  // The idle connections go to the same host, so they are suspect too.
  }
  ++unborrowed_;
  returned_.notify_one();
}

}  // namespace sluice::postgres
