#pragma once

#include <memory>
#include <string>

#include "store/log.h"
#include "store/postgres/database.h"
#include "store/postgres/postgres_log.h"

namespace sluice::postgres {

class PostgresStore final : public Store {
 public:
  // Creates the schema if it is missing. Throws StoreError.
  explicit PostgresStore(const std::string& url);

  std::unique_ptr<Log> open_log(std::string_view name) override { return open_log_for(0, name); }
  std::unique_ptr<PostgresLog> open_log_for(NodeId node, std::string_view name);

  FormatLevel raise_format_level(FormatLevel level) override;

 private:
  Database writes_;
  Database reads_;  // A separate pool, so that reads of old bodies never delay a commit.
};

}  // namespace sluice::postgres
