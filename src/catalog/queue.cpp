#include "catalog/queue.h"

#include <xxhash.h>

namespace sluice {

Queue::Queue(pb::QueueDefinition definition, const Queue* previous)
    : definition_(std::move(definition)),
      gauges_(previous ? previous->gauges_ : std::make_shared<std::vector<Gauge>>(partitions())),
      index_memory_(previous ? previous->index_memory_ : std::make_shared<MemoryAccount>()) {
  for (const pb::ConsumerGroup& group : definition_.groups()) {
    if (!group.disabled()) takers_.push_back({group.queue(), parse_filter(group.filter())});
  }
}

ShardId Queue::shard_of(std::uint32_t partition) const { return definition_.shards(static_cast<int>(partition)); }

// Part of the stored format: a channel's messages are in the partition that this hash chose.
std::uint32_t Queue::partition_of(std::string_view channel) const {
  return partitions() == 1 ? 0 : static_cast<std::uint32_t>(XXH3_64bits(channel.data(), channel.size()) % partitions());
}

pb::Command command_for(const Queue& queue, std::uint32_t partition) {
  pb::Command command;
  command.set_shard(queue.shard_of(partition));
  command.set_partition(partition_id(queue.id(), partition));
  return command;
}

const pb::ConsumerGroup* find_group(const pb::QueueDefinition& owner, QueueId id) {
  for (const pb::ConsumerGroup& group : owner.groups()) {
    if (group.queue() == id) return &group;
  }
  return nullptr;
}

}  // namespace sluice
