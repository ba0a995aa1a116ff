#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "shard/body_reader.h"

namespace sluice {

// Keeps a shard's log within about twice its live bytes plus a few segments. It drops the oldest segment, after copying
// any live data forward. On a full disk it compacts the whole log, even for a much smaller gain.
class Cleaner {
 public:
  Cleaner(SessionScope& session, Engine& engine, GroupCommit& commit, BodyReader& bodies, Log& log, Executor& readers)
      : session_(session), engine_(engine), commit_(commit), bodies_(bodies), log_(log), readers_(readers) {}

  // Starts whatever cleaning is worthwhile now.
  void poke();

  // Whether it is reclaiming space on a full disk, and is not stuck.
  [[nodiscard]] bool making_room() const { return round_ && round_->under_way && !stuck_; }

 private:
  // One pass over the whole log, made when the disk is full.
  struct Round {
    SegmentId through = 0;
    std::int64_t waste_at_start = 0;
    bool under_way = true;
  };

  void plan_round();
  [[nodiscard]] bool copying_pays() const;
  [[nodiscard]] bool needed(SegmentId segment) const;
  [[nodiscard]] std::uint32_t step_bytes() const;

  Task<> empty_oldest(std::shared_ptr<SessionScope> alive);
  Task<> copy_frames(SegmentSize segment);
  Task<> copy_from_index(SegmentId segment);
  Task<> copy_bodies(SegmentId segment, const pb::Facts& survivors);
  Task<> commit_step(SegmentId segment);

  SessionScope& session_;
  Engine& engine_;
  GroupCommit& commit_;
  BodyReader& bodies_;
  Log& log_;
  Executor& readers_;
  bool copying_ = false;
  bool stuck_ = false;
  std::optional<Round> round_;  // The latest round since the disk filled.
};

}  // namespace sluice
