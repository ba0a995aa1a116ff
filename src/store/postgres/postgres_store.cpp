#include "store/postgres/postgres_store.h"

#include "store/postgres/postgres_log.h"
#include "store/postgres/schema.h"

namespace sluice::postgres {
namespace {

constexpr Millis store_timeout = Seconds{15};

}  // namespace

PostgresStore::PostgresStore(const std::string& url, const StoreOptions& options)
    : pool_(std::make_shared<ConnectionPool>(url, options.connections)),
      catalog_(pool_, Use::catalog, store_timeout),
      heartbeats_(pool_, Use::heartbeat, options.roster_timeout) {
  pool_->open_for_node();
  ensure_schema(catalog_);
}

std::unique_ptr<OwnedLog> PostgresStore::open_log_for(NodeId node, std::string_view name) {
  return std::make_unique<PostgresLog>(database_for(name, Use::write), database_for(name, Use::read), std::string(name),
                                       node);
}

std::unique_ptr<Log> PostgresStore::open_catalog_log() {
  return std::make_unique<PostgresLog>(catalog_, catalog_, "catalog", 0);
}

FormatLevel PostgresStore::raise_format_level(FormatLevel level) {
  const FormatLevel before = read_format_level(catalog_).value();
  if (before < level) upgrade_schema(catalog_);
  return before;
}

Database& PostgresStore::database_for(std::string_view log, Use use) {
  const std::lock_guard lock(mutex_);
  return of_logs_.try_emplace({std::string(log), use}, pool_, use, store_timeout).first->second;
}

}  // namespace sluice::postgres
