#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "broker/backend.h"
#include "broker/messages.h"

namespace sluice {

// A node lacks a master key only for a moment, when it rejoins a cluster that had moved on to another.
enum class Added { yes, damaged, key_lost, lacks_master_key, no_room };

// Turns a partition's message into a delivery, with a receipt if it was leased, and frees the message's body.
Added add_delivery(std::vector<Delivery>& deliveries, Backend& backend, const Queue& queue, std::uint32_t partition,
                   pb::Message& message, AnswerRoom* room);

// Runs a command that gives leases back. It waits a while for a shard that is recovering, and ignores failure.
Task<> submit_give_back(Backend& backend, pb::Command command);

// See Broker::give_back.
Task<> give_back_deliveries(Backend& backend, QueuePtr queue, std::vector<Delivery> deliveries);

}  // namespace sluice
