#include "broker/queue.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace sluice {

Queue::Queue(pb::QueueDefinition definition, const Queue* previous)
    : definition_(std::move(definition)),
      gauges_(previous ? previous->gauges_ : std::make_shared<std::vector<Gauge>>(partitions())) {
  for (const pb::ConsumerGroup& group : definition_.groups()) {
    if (!group.disabled()) takers_.push_back({group.queue(), parse_filter(group.filter())});
  }
}

ShardId Queue::shard_of(std::uint32_t partition) const { return definition_.shards(static_cast<int>(partition)); }

// Part of the stored format: a channel's messages are in the partition that this hash chose.
std::uint32_t Queue::partition_of(std::string_view channel) const {
  return partitions() == 1 ? 0 : static_cast<std::uint32_t>(XXH3_64bits(channel.data(), channel.size()) % partitions());
}

const pb::ConsumerGroup* find_group(const pb::QueueDefinition& owner, QueueId id) {
  for (const pb::ConsumerGroup& group : owner.groups()) {
    if (group.queue() == id) return &group;
  }
  return nullptr;
}

std::optional<std::string> find_conflict(const pb::Settings& settings) {
  const std::uint32_t partitions = settings.has_partitions() ? settings.partitions() : 1;
  if (settings.fifo() && partitions > 1) return "a FIFO queue has one partition";
  if (settings.short_poll_sample() > partitions) {
    return fmt::format("a short poll cannot sample {} partitions of {}", settings.short_poll_sample(), partitions);
  }
  if (settings.has_channel_share_percent() && !settings.has_queue_bytes_max()) {
    return "a channel's limit is a share of the queue's bytes, so the queue needs a limit too";
  }
  if (settings.delay_seconds_max() > settings.retention_seconds()) {
    return "the longest delay cannot exceed the retention period";
  }
  return std::nullopt;
}

}  // namespace sluice
