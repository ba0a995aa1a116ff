#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/index/moves.h"
#include "model/failures.h"
#include "shard/platform.h"
#include "shard/shard_host.h"

namespace sluice {

// A body of one load of moves. The deliveries of one published message share it.
struct Parcel {
  pb::Body body;
  bool intact = false;

  // What every raw subscription delivers of it, once one has needed that.
  struct Rendered {
    pb::Body body;
    Cause fault = pb::Failure::NONE;  // Why no queue can take it.
  };
  std::optional<Rendered> raw;
};

// Turns what leaves a subscription into entries of one Import.
class DeliveryPacker {
 public:
  DeliveryPacker(ShardId shard, ShardHost& host, const Outreach& outreach)
      : shard_(shard), host_(host), outreach_(outreach) {}

  // The entry has its number and partition. It is withheld if the message must not, or cannot, arrive. Both throw
  // Refusal.
  Task<> pack_delivery(pb::Import::Entry& entry, const OutgoingMove& leaving, Parcel& parcel);

  // For a dead letter, and for a message that an operator moves elsewhere. Its body is not yet encrypted.
  Task<> pack_departure(pb::Import::Entry& entry, const OutgoingMove& leaving, Parcel& parcel);

 private:
  struct Target {
    QueuePtr queue;  // Null if it has been deleted.
    QueueKeyPtr key;
    std::vector<std::uint64_t> bytes;  // Of each partition, if it has several and a cap.
  };

  Task<> look_up(QueueId id, Target& target);
  const Queue* subscription_of(const OutgoingMove& leaving);
  [[nodiscard]] bool admitted(const Parcel& parcel, const Queue& target, std::string_view channel) const;

  ShardId shard_;
  ShardHost& host_;
  const Outreach& outreach_;
  std::map<QueueId, Target> targets_;
  std::map<PartitionId, QueuePtr> subscriptions_;
};

}  // namespace sluice
