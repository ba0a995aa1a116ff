#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice {

// Identifiers are plain integers because they pass through the stored and transmitted schemas. None is ever reused.
using QueueId = std::uint64_t;      // From 1.
using PartitionId = std::uint64_t;  // A queue and the index of one of its partitions.
using ShardId = std::uint32_t;      // From 0.
using Sequence = std::uint64_t;     // A message's number on its shard, from 1, in order of arrival.
using MessageId = std::uint64_t;    // A sequence and its shard. Below 2^53, so a JSON number holds it exactly.
using SegmentId = std::uint32_t;    // From 1, within one log.

constexpr std::uint32_t partitions_max = 64;
constexpr std::uint32_t shards_max = 256;

// Deduplication ids and receive attempt ids are hashed to this size.
constexpr std::size_t hashed_id_bytes = 16;

constexpr PartitionId partition_id(QueueId queue, std::uint32_t index) { return queue * partitions_max + index; }
constexpr QueueId queue_of(PartitionId partition) { return partition / partitions_max; }
constexpr std::uint32_t index_of(PartitionId partition) { return partition % partitions_max; }

constexpr MessageId message_id(ShardId shard, Sequence sequence) { return sequence * shards_max + shard; }
constexpr Sequence sequence_of(MessageId id) { return id / shards_max; }

// Where a body lies in a shard's log.
struct BodyPlace {
  SegmentId segment = 0;
  std::uint32_t offset = 0;  // From the start of the segment.
  std::uint32_t bytes = 0;   // As stored, checksum included.

  // Tells bodies apart, in the order of the log.
  [[nodiscard]] constexpr std::uint64_t position() const { return std::uint64_t{segment} << 32 | offset; }

  friend bool operator==(const BodyPlace&, const BodyPlace&) = default;
};

}  // namespace sluice
