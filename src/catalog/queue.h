#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "broker/filter.h"
#include "schema/catalog.pb.h"

namespace sluice {

// A queue as the catalog last committed it. An update makes a new one.
class Queue {
 public:
  // `previous` is the same queue before an update, if any.
  Queue(pb::QueueDefinition definition, const Queue* previous);

  [[nodiscard]] const pb::QueueDefinition& definition() const { return definition_; }
  [[nodiscard]] const pb::Settings& settings() const { return definition_.settings(); }
  [[nodiscard]] QueueId id() const { return definition_.id(); }
  [[nodiscard]] const std::string& name() const { return definition_.name(); }
  [[nodiscard]] bool hidden() const { return definition_.parent() != 0; }

  [[nodiscard]] std::uint32_t partitions() const { return definition_.shards_size(); }
  [[nodiscard]] ShardId shard_of(std::uint32_t partition) const;
  [[nodiscard]] std::uint32_t partition_of(std::string_view channel) const;

  // With consumer groups, a message goes to each taker whose filter it matches, and nowhere else.
  struct Taker {
    QueueId queue;
    Filter filter;
  };
  [[nodiscard]] bool fans_out() const { return !definition_.groups().empty(); }
  [[nodiscard]] const std::vector<Taker>& takers() const { return takers_; }

  // What each partition last said of itself. It weights the choice of where to poll, and enforces the byte cap.
  struct Gauge {
    std::atomic<std::uint32_t> ready_channels;
    std::atomic<std::uint32_t> newcomers;
    std::atomic<float> picks_owed;
    std::atomic<std::uint64_t> bytes;
  };
  [[nodiscard]] Gauge& gauge(std::uint32_t partition) const { return (*gauges_)[partition]; }

 private:
  pb::QueueDefinition definition_;
  std::shared_ptr<std::vector<Gauge>> gauges_;
  std::vector<Taker> takers_;
};

using QueuePtr = std::shared_ptr<const Queue>;

// The consumer group whose messages the queue `id` holds, or null.
const pb::ConsumerGroup* find_group(const pb::QueueDefinition& owner, QueueId id);

// Whether its policy names some queue other than its own hidden one. Such a policy wins while it is set.
bool dead_letters_elsewhere(const pb::QueueDefinition& queue);

// Why these settings contradict each other, in words that fit any API; nothing if they do not.
// Each front end checks the range of each value itself, in its own terms.
std::optional<std::string> find_conflict(const pb::Settings& settings);

}  // namespace sluice
