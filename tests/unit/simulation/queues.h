#pragma once

#include <array>
#include <string>

#include "catalog/catalog.h"

// The queues that the simulated clients use.

namespace sluice {

// "flaky" and "dead" are each other's dead-letter queue. "grouped" has three consumer groups, each with its own.
constexpr std::array queue_names{"plain", "wide", "ordered", "flaky", "dead", "brief", "grouped"};

// The last consumer group takes only the messages that have this attribute.
constexpr const char* group_attribute = "odd";

QueueId create_simulated_queue(CatalogEdit& edit, const std::string& name);
void add_simulated_group(CatalogEdit& edit, bool filtered);

// Whether messages pass between this queue and another.
bool has_moves(const Queue& queue);
bool holds_only_dead_letters(const Queue& queue);

// A cluster that is not yet upgraded has no separators, priorities, limits on sends or retry delays.
bool has_tenants(const Catalog& catalog);

// How long a message certainly stays hidden after a lease. One that moves to another queue can be received at once.
Millis least_retry_delay(const Queue& queue);

// How often a dead letter must have been received, in all, to have come to this queue.
std::uint32_t receives_to_reach(const Queue& queue);

// The first of the queues that a message of this one can be in.
QueueId family_of(const Catalog& catalog, const Queue& queue);

}  // namespace sluice
