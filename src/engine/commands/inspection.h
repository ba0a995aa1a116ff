#pragma once

#include "engine/engine.h"

// Questions about a partition. None changes it.

namespace sluice {

// O(1) for the whole partition or one channel. A prefix visits the channels that match it.
void count(Partition& partition, const Moves& moves, const Selector& selector, Instant now, pb::Counts& counts);

void list_channels(Partition& partition, const pb::ListChannels& request, Instant now, pb::Reply& reply);
void rank_channels(Partition& partition, const pb::RankChannels& request, Instant now, pb::Reply& reply);
void peek(const Partition& partition, const pb::Peek& request, Answer& answer);

// Higher goes first.
double rank_of(const pb::Counts& counts, pb::RankChannels::Order order);

pb::Message& add_message(Answer& answer, Sequence sequence, const Message& message);

}  // namespace sluice
