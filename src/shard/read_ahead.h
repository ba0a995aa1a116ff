#pragma once

#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "shard/group_commit.h"
#include "shard/shared_reads.h"

namespace sluice {

// Reads from a distant log the bodies that consumers are about to ask for, and holds them in memory that it borrows
// from the shard's cache. It reads at most twice what they have taken, so a wrong guess costs little.
class ReadAhead {
 public:
  ReadAhead(SessionScope& session, const Engine& engine, GroupCommit& commit, SharedReads& reads)
      : session_(session), engine_(engine), commit_(commit), reads_(reads) {}

  // A body's stored bytes, unchecked.
  [[nodiscard]] std::optional<std::string_view> find(BodyPlace place) const;

  // Call for each answer that has `old` bodies, which are those beyond the cache of recent frames.
  void follow(const pb::Command& asked, const Answer& answer, std::span<const BodyPlace> old);

 private:
  // The receives from one partition with one selector, or a pass of peeks through it.
  using StreamKey = std::tuple<PartitionId, bool, std::string>;
  struct Stream {
    std::size_t taken = 0;     // Bodies, in all.
    std::size_t horizon = 0;   // How many bodies the last plan looked ahead.
    std::size_t progress = 0;  // Toward the next plan.
    std::size_t credit = 0;    // The bytes that it may still have read.
    Instant used_at;
  };

  struct Body {
    BodyPlace place;
    absl::InlinedVector<PartitionId, 2> wanted_by;  // Consumer groups share a body.
    std::optional<std::string> stored;
    bool being_read = false;
  };
  using Bodies = std::list<Body>;

  [[nodiscard]] std::size_t bytes_max() const;
  void release(const pb::Command& asked, std::span<const BodyPlace> taken);
  Stream* continue_stream(const pb::Command& asked);
  void plan(Stream& stream, const pb::Command& asked, const Answer& answer, std::size_t typical_bytes);
  bool want(BodyPlace place, PartitionId partition, Stream& stream);
  void read_next();
  void keep(const std::vector<BodyPlace>& places, BodiesRead read);
  Task<> forget_idle_streams(std::shared_ptr<SessionScope> alive);
  Bodies::iterator forget(Bodies::iterator body);

  SessionScope& session_;
  const Engine& engine_;
  GroupCommit& commit_;
  SharedReads& reads_;
  std::map<StreamKey, Stream> streams_;
  Bodies bodies_;  // The one that has gone longest without being in a plan is first.
  absl::flat_hash_map<std::uint64_t, Bodies::iterator> by_position_;
  std::deque<BodyPlace> unread_;
  std::size_t bytes_ = 0;  // A body counts from when it is wanted.
  bool reading_ = false;
  bool watching_idleness_ = false;
};

}  // namespace sluice
