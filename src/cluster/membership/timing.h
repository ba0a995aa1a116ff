#pragma once

#include <algorithm>

#include "base/time.h"

namespace sluice::cluster {

// The cluster's intervals and timeouts, all derived from the one that the operator sets. Each lease is shorter than the
// silence that lets others act, by more than two clocks can drift apart in that time.
struct Timing {
  Millis takeover_after = Seconds{3};

  // The silence after which a node is evicted if its link is broken too.
  [[nodiscard]] Millis quick_takeover_after() const {
    return std::max(takeover_after / 6, std::min(takeover_after, Millis{500}));
  }

  [[nodiscard]] Millis heartbeat() const { return std::min(takeover_after / 12, quick_takeover_after() / 5); }
  [[nodiscard]] Millis ownership_lease() const { return takeover_after * 5 / 6; }
  [[nodiscard]] Millis answer_lease() const { return std::min(quick_takeover_after() * 9 / 10, ownership_lease()); }

  // How long a request waits for an owner: a takeover, and as long again for the replay.
  [[nodiscard]] Millis owner_wait() const { return 2 * takeover_after; }

  // The polling interval while a request waits for something.
  static constexpr Millis retry{20};
};

}  // namespace sluice::cluster
