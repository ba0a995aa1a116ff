#include "store/postgres/reading_transaction.h"

#include <chrono>

#include <fmt/format.h>

#include "base/time.h"

namespace sluice::postgres {
namespace {

constexpr Millis reading_statement_time_max = std::chrono::minutes{2};

// Not unlimited, so that a reader that is stopped, or whose machine has died, does not keep its locks for good.
constexpr Millis reading_idle_time_max = std::chrono::minutes{10};

// A Connection asks for a session that can write, which a role with default_transaction_read_only does not get.
std::string for_any_session_of_the_primary(std::string url) {
  check_connection_string(url);
  const std::size_t user_end = url.find_first_of("@/", url.find("//") + 2);
  const std::size_t query = url.find('?', user_end != std::string::npos && url[user_end] == '@' ? user_end : 0);
  if (query == std::string::npos) return url + "?target_session_attrs=primary";
  return url.insert(query + 1, "target_session_attrs=primary&");
}

}  // namespace

ReadingTransaction::ReadingTransaction(const std::string& url) : connection_(for_any_session_of_the_primary(url)) {
  run("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
  // transaction_timeout exists from PostgreSQL 17 on.
  run(
      fmt::format("SELECT set_config(name, value, true) FROM (VALUES ('statement_timeout', '{}'), "
                  "('idle_in_transaction_session_timeout', '{}'), ('lock_timeout', '0'), ('transaction_timeout', '0')) "
                  "AS wanted (name, value) WHERE current_setting(name, true) IS NOT NULL",
                  reading_statement_time_max.count(), reading_idle_time_max.count()));
  // A standby may lack what was acknowledged, and locks held there would stall its replay.
  if (run("SELECT pg_is_in_recovery()").number(0, 0) != 0) throw database_error("this is a standby: name the primary");
  run("SAVEPOINT held");
}

void ReadingTransaction::hold(const std::string& statement) {
  run(statement);
  run("RELEASE held");
  run("SAVEPOINT held");
}

Rows ReadingTransaction::read(const std::string& statement, std::initializer_list<Parameter> parameters) {
  Rows rows = run(statement, parameters);
  run("ROLLBACK TO held");
  return rows;
}

Rows ReadingTransaction::run(const std::string& statement, std::initializer_list<Parameter> parameters) {
  return connection_.run(statement, parameters, std::chrono::steady_clock::now() + reading_statement_time_max);
}

}  // namespace sluice::postgres
