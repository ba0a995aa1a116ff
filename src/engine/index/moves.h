#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <absl/container/btree_map.h>

#include "engine/index/channel.h"
#include "engine/index/usage.h"
#include "schema/stored/facts.pb.h"

namespace sluice {

// A message that has left its partition for another queue. This shard keeps it until the target answers.
struct OutgoingMove {
  PartitionId partition = 0;
  Sequence sequence = 0;
  std::string channel;
  Message message;
  pb::Move move;
};

// This shard's end of each stream of moves, to and from every shard.
class Moves {
 public:
  struct Outbound {
    std::uint64_t last_started = 0;
    std::map<std::uint64_t, OutgoingMove> unsettled;
    std::size_t deliveries = 0;  // Among those.
  };

  struct Inbound {
    std::uint64_t last_answered = 0;
    std::set<std::uint64_t> refused;  // Kept until the source has settled them, so that a repeat gets the same answer.
    std::uint64_t settled_below = 0;

    // Only a request that was long on its way asks about one that is forgotten.
    [[nodiscard]] bool may_have_refused(std::uint64_t number) const {
      return number < settled_below || refused.contains(number);
    }
  };

  explicit Moves(Usage& usage) : usage_(usage) {}

  [[nodiscard]] const std::map<ShardId, Outbound>& outbound() const { return outbound_; }
  [[nodiscard]] std::uint64_t next_number(ShardId target) { return outbound_[target].last_started + 1; }
  [[nodiscard]] std::size_t unsettled_beside_deliveries(ShardId target) {
    return outbound_[target].unsettled.size() - outbound_[target].deliveries;
  }
  [[nodiscard]] std::size_t delivery_count() const { return deliveries_; }
  [[nodiscard]] std::size_t leaving_count() const { return by_message_.size(); }
  [[nodiscard]] const Inbound& inbound(ShardId source) { return inbound_[source]; }

  [[nodiscard]] const OutgoingMove* find(PartitionId partition, Sequence sequence) const;

  template <class Visit>
  void for_each_leaving(PartitionId partition, Visit visit) const {
    const auto end = by_message_.lower_bound({partition + 1, 0});
    for (auto entry = by_message_.lower_bound({partition, 0}); entry != end; ++entry) visit(*entry->second);
  }

  void note_started(const pb::Move& move);
  void add(OutgoingMove leaving);
  std::optional<OutgoingMove> take(ShardId target, std::uint64_t number);
  void note_answered(const pb::MoveAnswered& fact);

  void save(pb::Counters& counters) const;
  void restore(const pb::Counters& counters);

 private:
  Usage& usage_;
  std::size_t deliveries_ = 0;
  std::map<ShardId, Outbound> outbound_;
  std::map<ShardId, Inbound> inbound_;
  absl::btree_map<std::pair<PartitionId, Sequence>, const OutgoingMove*> by_message_;
};

}  // namespace sluice
