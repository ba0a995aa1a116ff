#pragma once

#include <string_view>

#include "base/time.h"

namespace sluice::auth {

// Reads a duration such as 90d, 1h30m or "2 weeks", a date, a time as in RFC 3339, or "never". A time without a zone
// is in UTC. Throws std::invalid_argument, saying why, unless it is after `now` and within 100 years.
Instant parse_expiry(std::string_view text, Instant now);

}  // namespace sluice::auth
