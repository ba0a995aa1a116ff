#include "cluster/membership/catalog_follower.h"

#include <fmt/format.h>

#include "telemetry/log.h"

namespace sluice::cluster {

void CatalogFollower::note(const Heartbeat& heartbeat) {
  latest_ = heartbeat;
  const bool same = doubts_ == doubts_settled_ && heartbeat.catalog_version == catalog_.version();
  if (same) grant(heartbeat);
  if (!same || failing_since_ != never) read();
}

void CatalogFollower::read() {
  if (!std::exchange(reading_, true)) spawn(catch_up());
}

// A read that begins after a heartbeat gets whatever that heartbeat saw.
Task<> CatalogFollower::catch_up() {
  const Heartbeat before = latest_;
  const std::uint64_t doubts = doubts_;
  try {
    co_await catalog_.catch_up();
    doubts_settled_ = doubts;
    failing_since_ = never;
    grant(before);
    if (doubts_ == doubts && latest_.catalog_version <= catalog_.version()) grant(latest_);
    on_caught_up_();
  } catch (const StoreError& error) {
    if (failing_since_ == never) log_error(fmt::format("The catalog cannot be read: {}", error.what()));
    failing_since_ = std::min(failing_since_, Loop::current().now());
  }
  reading_ = false;
}

void CatalogFollower::grant(const Heartbeat& heartbeat) {
  if (heartbeat.node == lease_.node()) lease_.answer_until(heartbeat.answers_end);
}

}  // namespace sluice::cluster
