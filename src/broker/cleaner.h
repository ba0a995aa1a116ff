#pragma once

#include <memory>

#include "base/task.h"
#include "store/log.h"

namespace sluice {

class Tenure;

// Keeps a shard's log within about twice its live bytes plus a few segments, by dropping the oldest segment, if need be
// after copying its survivors forward.
class Cleaner {
 public:
  explicit Cleaner(Tenure& tenure) : tenure_(tenure) {}

  // Starts whatever cleaning is worthwhile now.
  void poke();

 private:
  [[nodiscard]] bool copying_pays() const;
  Task<> empty_oldest(std::shared_ptr<Tenure> alive);
  void rescue(SegmentId segment, const StoredFrame& frame);

  Tenure& tenure_;
  bool copying_ = false;
};

}  // namespace sluice
