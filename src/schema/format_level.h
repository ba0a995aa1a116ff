#pragma once

#include <cstdint>

namespace sluice {

// One number covers all that is stored or sent between nodes: facts, bodies, the catalog, backups and the database's
// schema. A cluster stays below the newest level until it is upgraded, and meanwhile nothing of a higher level may be
// stored or sent. docs/format.md says what each level adds.
using FormatLevel = std::uint32_t;

constexpr FormatLevel first_format_level = 1;
constexpr FormatLevel newest_format_level = 2;

}  // namespace sluice
