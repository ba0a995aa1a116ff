#pragma once

#include <memory>
#include <string>

#include "store/postgres/database.h"
#include "store/postgres/postgres_roster.h"
#include "store/shared_store.h"

namespace sluice::postgres {

struct StoreOptions {
  Millis roster_timeout = Seconds{6};  // How long a heartbeat, or another call of the roster, may take.
};

class PostgresStore final : public Store, public SharedStore {
 public:
  // Creates the schema if it is missing. Throws StoreError.
  explicit PostgresStore(const std::string& url, const StoreOptions& options = {});

  std::unique_ptr<Log> open_log(std::string_view name) override { return open_log_for(0, name); }
  FormatLevel raise_format_level(FormatLevel level) override;

  Roster& roster() override { return roster_; }
  std::unique_ptr<OwnedLog> open_log_for(NodeId node, std::string_view name) override;
  std::unique_ptr<Log> open_catalog_log() override;

 private:
  // Separate pools, so that no kind of call waits for a connection behind another kind.
  Database writes_;
  Database reads_;
  Database catalog_;
  Database heartbeats_;
  PostgresRoster roster_{heartbeats_};
};

}  // namespace sluice::postgres
