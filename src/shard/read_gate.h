#pragma once

#include <map>
#include <set>
#include <utility>

#include "async/back_off.h"
#include "async/loop.h"
#include "base/ids.h"

namespace sluice {

// Keeps receives away from a partition whose bodies are not being read, so that they do not lease its whole backlog,
// or count a delivery that nobody got.
class ReadGate {
 public:
  explicit ReadGate(const Loop& clock) : clock_(clock) {}

  [[nodiscard]] bool closed(PartitionId partition) const;

  struct Read {
    PartitionId partition = 0;
    Instant lease_end;
    int failures_before = 0;
  };

  // Call both for each receive that reads from the store.
  Read begin_read(PartitionId partition, Instant lease_end);
  void end_read(const Read& read, bool failed);

 private:
  struct Failures {
    int count = 0;  // Receives that were under way together count once.
    BackOff back_off;
    Millis pause{0};  // None after one failure, which may be one body's.
    Instant closed_until;
  };

  const Loop& clock_;
  std::map<PartitionId, Failures> failing_;
  std::multiset<std::pair<PartitionId, Instant>> lease_ends_;  // Of the receives that wait for a read.
};

}  // namespace sluice
