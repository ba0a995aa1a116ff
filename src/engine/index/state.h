#pragma once

#include <cstdint>
#include <memory>

#include <absl/container/btree_map.h>

#include "engine/moves.h"
#include "engine/partition.h"
#include "schema/facts.pb.h"

namespace sluice {

// All that one shard's facts add up to. Live traffic and recovery change it through the same apply.
class State {
 public:
  explicit State(std::uint64_t seed) : commons{Random{seed}} {}

  // `segment` holds the fact. A fact is settled, so it is never refused.
  void apply(const pb::Fact& fact, SegmentId segment);

  // Applies a frame of the log, and frees at once whatever it purges.
  void replay(const pb::Facts& facts, SegmentId segment);

  // Null if the partition holds nothing and has not been used.
  [[nodiscard]] Partition* find(PartitionId id) const;
  Partition& open(PartitionId id);

  void save(pb::Counters& counters) const;

  Commons commons;
  Moves moves{commons.usage};
  absl::btree_map<PartitionId, std::unique_ptr<Partition>> partitions;
  Sequence last_sequence = 0;

 private:
  void apply_stored(PartitionId id, const pb::Stored& fact, SegmentId segment);
  void apply_move_started(PartitionId id, const pb::MoveStarted& fact);
  void apply_move_settled(const pb::MoveSettled& fact);
};

// The whole state of a message, whose body is in the segment that takes this fact.
void describe(pb::Stored& fact, Sequence sequence, std::string_view channel, const Message& message);

}  // namespace sluice
