#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/container/btree_map.h>

#include "base/ids.h"
#include "base/time.h"
#include "engine/index/memory_costs.h"

namespace sluice {

// Who holds each of a partition's leases. It is apart from the messages, so that those which wait pay nothing for it.
// It is not logged.
class LeaseHolders {
 public:
  struct Lease {
    Instant since;
    std::string holder;
  };

  [[nodiscard]] const Lease* find(Sequence sequence) const {
    const auto entry = leases_.find(sequence);
    return entry == leases_.end() ? nullptr : &entry->second;
  }

  void add(Sequence sequence, Instant since, std::string_view holder) {
    if (leases_.try_emplace(sequence, Lease{since, std::string(holder)}).second)
      memory_bytes_ += memory_of_lease(holder);
  }

  void forget(Sequence sequence) {
    const auto entry = leases_.find(sequence);
    if (entry == leases_.end()) return;
    memory_bytes_ -= memory_of_lease(entry->second.holder);
    leases_.erase(entry);
  }

  [[nodiscard]] std::uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  absl::btree_map<Sequence, Lease> leases_;
  std::uint64_t memory_bytes_ = 0;
};

}  // namespace sluice
