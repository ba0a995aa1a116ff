#include "shard/read_gate.h"

#include <algorithm>

namespace sluice {
namespace {

constexpr Millis pause_max{2000};

// Less than pause_after_failed_read, so that one body which always fails never closes the gate.
constexpr Millis failures_remembered{3000};

}  // namespace

bool ReadGate::closed(PartitionId partition) const {
  if (failing_.empty() && lease_ends_.empty()) return false;
  const Instant now = clock_.now();
  // A lease that ends before its read can be undone only until the message is received again, or dead-lettered.
  const auto first = lease_ends_.lower_bound({partition, Instant{}});
  if (first != lease_ends_.end() && first->first == partition && first->second <= now) return true;
  const auto failures = failing_.find(partition);
  return failures != failing_.end() && now < failures->second.closed_until;
}

ReadGate::Read ReadGate::begin_read(PartitionId partition, Instant lease_end) {
  lease_ends_.emplace(partition, lease_end);
  const Instant now = clock_.now();
  std::erase_if(failing_, [&](const auto& entry) { return entry.second.closed_until + failures_remembered < now; });
  const auto found = failing_.find(partition);
  if (found == failing_.end()) return {partition, lease_end};
  // This receive alone finds out whether reads work again.
  found->second.closed_until = now + found->second.pause;
  return {partition, lease_end, found->second.count};
}

void ReadGate::end_read(const Read& read, bool failed) {
  lease_ends_.erase(lease_ends_.find({read.partition, read.lease_end}));
  if (!failed) {
    failing_.erase(read.partition);
    return;
  }
  Failures& failures = failing_[read.partition];
  if (failures.count > read.failures_before) return;
  if (++failures.count > 1) failures.pause = std::min(failures.back_off.next(), pause_max);
  failures.closed_until = clock_.now() + failures.pause;
}

}  // namespace sluice
