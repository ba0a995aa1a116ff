#include "store/postgres/postgres_store.h"

#include "store/postgres/postgres_log.h"
#include "store/postgres/schema.h"

namespace sluice::postgres {
namespace {

// Connections open only as they are needed. Four nodes at these limits fit PostgreSQL's default of 100.
constexpr std::size_t write_connections_max = 12;
constexpr std::size_t read_connections_max = 8;

constexpr Millis store_timeout = Seconds{15};

}  // namespace

PostgresStore::PostgresStore(const std::string& url, const StoreOptions& options)
    : writes_(url, write_connections_max, store_timeout),
      reads_(url, read_connections_max, store_timeout),
      catalog_(url, 1, store_timeout),
      heartbeats_(url, 1, options.roster_timeout) {
  ensure_schema(writes_);
}

std::unique_ptr<OwnedLog> PostgresStore::open_log_for(NodeId node, std::string_view name) {
  return std::make_unique<PostgresLog>(writes_, reads_, std::string(name), node);
}

std::unique_ptr<Log> PostgresStore::open_catalog_log() {
  return std::make_unique<PostgresLog>(catalog_, catalog_, "catalog", 0);
}

FormatLevel PostgresStore::raise_format_level(FormatLevel level) {
  const FormatLevel before = read_format_level(writes_).value();
  if (before < level) upgrade_schema(writes_);
  return before;
}

}  // namespace sluice::postgres
