#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <absl/container/btree_map.h>

#include "base/memory_budget.h"
#include "shard/series.h"
#include "shard/session_scope.h"

namespace sluice {

constexpr Seconds history_span{6 * 3600};
constexpr Seconds fine_history_span{15 * 60};  // What is older is kept at the second step.

// The recent counts of one shard's partitions, in memory. At each multiple of the shortest step it samples those that
// the engine has touched since the last, so an idle partition costs no time, and an idle shard sets no timer.
class History {
 public:
  // It keeps within `memory_max` by thinning the longest series, down to the longest step.
  History(SessionScope& session, Engine& engine, MemoryAccount& account, std::uint64_t memory_max)
      : session_(session), engine_(engine), charge_(account), memory_max_(memory_max) {}

  // Call after the engine has done anything.
  void poke() {
    if (due_ == never && engine_.has_touched()) schedule();
  }
  void stop() { session_.loop().cancel(timer_); }

  // Does not open the partition.
  void read(PartitionId partition, const pb::History& request, pb::Reply& reply) const;

 private:
  void schedule();
  void begin_round();
  void continue_round();
  void sample(PartitionId partition);
  void thin(Series& series);
  [[nodiscard]] std::uint64_t memory_bytes() const;

  SessionScope& session_;
  Engine& engine_;
  MemoryCharge charge_;
  const std::uint64_t memory_max_;

  absl::btree_map<PartitionId, Series> series_;
  std::uint64_t sample_bytes_ = 0;
  Instant began_at_ = session_.loop().now();
  Instant thinned_at_ = began_at_;

  // A round samples, and then perhaps thins, a slice in each turn of the loop.
  Loop::Timer timer_{never, 0};
  Instant due_ = never;  // The time of the round that is under way or awaited. All earlier samples have been taken.
  std::vector<PartitionId> unsampled_;
  std::optional<PartitionId> next_to_thin_;
};

}  // namespace sluice
