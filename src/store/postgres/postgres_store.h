#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "store/postgres/database.h"
#include "store/postgres/postgres_roster.h"
#include "store/shared_store.h"

namespace sluice::postgres {

struct StoreOptions {
  Millis roster_timeout = Seconds{6};  // How long a heartbeat, or another call of the roster, may take.
  std::uint32_t connections = 8;       // In all. Ten nodes then fit PostgreSQL's default of 100.
};

class PostgresStore final : public Store, public SharedStore {
 public:
  // Creates the schema if it is missing. Throws StoreError, also if the database grants fewer than two connections.
  explicit PostgresStore(const std::string& url, const StoreOptions& options = {});

  std::unique_ptr<Log> open_log(std::string_view name) override { return open_log_for(0, name); }
  FormatLevel raise_format_level(FormatLevel level) override;

  Roster& roster() override { return roster_; }
  std::unique_ptr<OwnedLog> open_log_for(NodeId node, std::string_view name) override;
  std::unique_ptr<Log> open_catalog_log() override;

 private:
  Database& database_for(std::string_view log, Use use);

  const std::shared_ptr<ConnectionPool> pool_;
  Database catalog_;
  Database heartbeats_;
  std::mutex mutex_;
  std::map<std::pair<std::string, Use>, Database> of_logs_;  // Each log borrows by itself, so none can take all.
  PostgresRoster roster_{heartbeats_};
};

}  // namespace sluice::postgres
