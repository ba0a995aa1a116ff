#pragma once

#include <optional>

#include "catalog/catalog_writer.h"
#include "cluster/membership/lease.h"

namespace sluice::cluster {

// Turns each heartbeat into a lease to answer, once the catalog has every change that the heartbeat saw. It reads the
// catalog apart from the heartbeats, which so never wait for it. Calls are made on one loop.
class CatalogFollower {
 public:
  struct Heartbeat {
    NodeId node = 0;
    std::uint64_t catalog_version = 0;
    Instant answers_end;
  };

  // `on_caught_up` is called after each read that succeeds.
  CatalogFollower(CatalogWriter& catalog, Lease& lease, Job on_caught_up)
      : catalog_(catalog), lease_(lease), on_caught_up_(std::move(on_caught_up)) {}

  void note(const Heartbeat& heartbeat);

  // After a failover of the database, an equal version may not be the same catalog.
  void doubt() { ++doubts_; }

  // Does nothing if a read is under way.
  void read();

  [[nodiscard]] bool reading() const { return reading_; }

  // Since when every read has failed, or `never`.
  [[nodiscard]] Instant failing_since() const { return failing_since_; }

 private:
  Task<> catch_up();
  void grant(const Heartbeat& heartbeat);

  CatalogWriter& catalog_;
  Lease& lease_;
  Job on_caught_up_;
  Heartbeat latest_;
  std::uint64_t doubts_ = 0;
  std::uint64_t doubts_settled_ = 0;
  bool reading_ = false;
  Instant failing_since_ = never;
};

}  // namespace sluice::cluster
