#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/task.h"
#include "schema/facts.pb.h"
#include "store/log.h"

namespace sluice {

class Tenure;

// Keeps a shard's log within about twice its live bytes plus a few segments, by dropping the oldest segment, if need be
// after copying its survivors forward. On a full disk it goes round the whole log for much less.
class Cleaner {
 public:
  explicit Cleaner(Tenure& tenure) : tenure_(tenure) {}

  // Starts whatever cleaning is worthwhile now.
  void poke();

  // Whether it is winning back room on a full disk, and is not held up.
  [[nodiscard]] bool making_room() const { return round_ && round_->under_way && !stuck_; }

 private:
  // One pass over the log of a full disk.
  struct Round {
    SegmentId through = 0;
    std::int64_t waste_at_start = 0;
    bool under_way = true;
  };

  void plan_round();
  [[nodiscard]] bool copying_pays() const;
  [[nodiscard]] bool needed(SegmentId segment) const;
  [[nodiscard]] std::uint32_t step_bytes() const;

  Task<> empty_oldest(std::shared_ptr<Tenure> alive);
  Task<> copy_frames(SegmentSize segment);
  Task<> copy_from_index(SegmentId segment);
  Task<> copy_bodies(SegmentId segment, const pb::Facts& survivors);
  Task<> commit_step(SegmentId segment);
  std::string_view checked_body(std::string_view stored, Sequence sequence);

  Tenure& tenure_;
  bool copying_ = false;
  bool stuck_ = false;
  std::optional<Round> round_;  // The latest, since the disk filled.
};

}  // namespace sluice
