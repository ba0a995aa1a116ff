#include "server/footprint_watch.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/process_limits.h"
#include "telemetry/log.h"

namespace sluice {

void FootprintWatch::check() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const std::uint64_t excess = bytes_beyond(budget_.bound);
  if (excess == 0) {
    ceiling_ = MemoryAccount::unlimited;
    worst_excess_ = 0;
  } else if (excess > worst_excess_) {
    // A little above today's size, so that only the large queues are refused. A drained server always takes sends.
    const std::uint64_t used = budget_.index.used();
    ceiling_ = std::min(ceiling_, std::max(used + used / 16, budget_.index_bytes_max / 4));
    if (worst_excess_ == 0 && ceiling_ < budget_.index.limit()) {
      log_warning(fmt::format("The process has reached its memory bound, with {} MiB of index", used >> 20));
    }
    worst_excess_ = excess;
  }
  budget_.hold_index_at(ceiling_);
}

}  // namespace sluice
