#pragma once

#include <cstdint>
#include <mutex>

#include "base/memory_budget.h"

namespace sluice {

// The accounts add up what is in use, but the allocator also keeps freed memory that only one thread, or one size of
// block, can use again. This compares the real figures with the limits, and holds the index back when they are reached.
class FootprintWatch {
 public:
  explicit FootprintWatch(MemoryBudget& budget) : budget_(budget) {}

  // Safe from any thread.
  void check();

 private:
  MemoryBudget& budget_;
  std::mutex mutex_;
  std::uint64_t ceiling_ = MemoryAccount::unlimited;
  std::uint64_t worst_excess_ = 0;
};

}  // namespace sluice
