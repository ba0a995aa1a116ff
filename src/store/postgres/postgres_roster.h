#pragma once

#include "store/postgres/database.h"
#include "store/roster.h"

namespace sluice::postgres {

// The table sluice.nodes. Each call is one statement.
class PostgresRoster final : public Roster {
 public:
  explicit PostgresRoster(Database& database) : database_(database) {}

  std::string secret() override;
  void join(const Member& self) override;
  void describe(const Member& self) override;
  std::optional<ClusterView> beat(const Member& self) override;
  void evict(const Member& silent) override;
  void leave(NodeId self) override;
  ClusterView view() override;

 private:
  Database& database_;
};

}  // namespace sluice::postgres
