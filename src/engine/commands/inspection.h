#pragma once

#include "engine/engine.h"

// Read-only queries on a partition.

namespace sluice {

// O(1) for the whole partition or one channel. A prefix visits the channels that match it.
void count(Partition& partition, const Moves& moves, const pb::Count& request, Instant now, pb::Reply& reply);

void list_channels(Partition& partition, const pb::ListChannels& request, Instant now, pb::Reply& reply);
void rank_channels(Partition& partition, const pb::RankChannels& request, Instant now, pb::Reply& reply);

pb::Message& add_message(Answer& answer, Sequence sequence, const Message& message);

}  // namespace sluice
