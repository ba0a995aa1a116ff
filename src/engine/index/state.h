#pragma once

#include <cstdint>
#include <memory>

#include <absl/container/btree_map.h>

#include "engine/index/moves.h"
#include "engine/index/partition.h"
#include "schema/stored/facts.pb.h"

namespace sluice {

// The state that results from one shard's facts. Live traffic and recovery both change it through apply.
class State {
 public:
  explicit State(std::uint64_t seed) : shared{Random{seed}} {}

  // `segment` holds the fact. A fact records a decision already made, so this cannot fail.
  void apply(const pb::Fact& fact, SegmentId segment);

  // Applies a frame of the log, and does at once the chores that it leaves.
  void replay(const pb::Facts& facts, SegmentId segment);

  // Null if the partition holds nothing and has not been used.
  [[nodiscard]] Partition* find(PartitionId id) const;
  Partition& open(PartitionId id);

  void save(pb::Counters& counters) const;

  SharedState shared;
  Moves moves{shared.usage};
  absl::btree_map<PartitionId, std::unique_ptr<Partition>> partitions;
  Sequence last_sequence = 0;

 private:
  void apply_stored(PartitionId id, const pb::Stored& fact, SegmentId segment);
  void apply_move_started(PartitionId id, const pb::MoveStarted& fact);
  void apply_move_settled(const pb::MoveSettled& fact);
};

// Writes the message's whole state into `fact`, which must be logged in the same segment as the body.
void describe(pb::Stored& fact, Sequence sequence, std::string_view channel, const Message& message);

}  // namespace sluice
