#pragma once

#include "postgres/database.h"

namespace sluice::postgres {

// Whether the database has Sluice's schema. Throws StoreError if that is of a version that this program cannot use.
bool has_schema(Database& database);

// Creates it if it is missing. Several processes may do so at once.
void ensure_schema(Database& database);

}  // namespace sluice::postgres
