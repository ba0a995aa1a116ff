#pragma once

#include <optional>
#include <string>

#include "schema/format_level.h"
#include "store/postgres/database.h"

namespace sluice::postgres {

// The level of Sluice's schema, or nothing if the database has none. Throws StoreTooNew.
std::optional<FormatLevel> read_format_level(Database& database);
std::optional<FormatLevel> read_format_level(RunStatement run);

// Creates the schema at the newest level, if it is missing. Several processes may do so at once.
void ensure_schema(Database& database);

// Raises the schema to the newest level in one transaction, or returns false if it is there already. Throws StoreError
// if a member runs an older release.
bool upgrade_schema(Database& database);

// Returns a PL/pgSQL block that gives a new object to the schema's owner, if the login role has that role's rights.
// The object then outlives the login role. `object` is an SQL expression for text such as "TABLE sluice.logs".
std::string handing_to_owner(std::string_view object);

// Returns an SQL expression that declares this build's format level and then evaluates `call`. Every write uses one,
// because from level 2 on the database refuses a writer that declares a lower level, or none.
std::string declaring_level(std::string_view call = "sluice.begin_write()");

}  // namespace sluice::postgres
