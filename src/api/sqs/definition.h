#pragma once

#include <functional>

#include "api/sqs/address.h"

// Reading and changing what the catalog holds about a queue.

namespace sluice::sqs {

using DefinitionChange = std::function<void(pb::QueueDefinition&)>;

// Looks the queue up again, as another request may have changed it. Throws Refusal if it has been deleted.
QueuePtr latest(const CatalogEdit& edit, const Queue& queue);

// Applies `change` to the queue's latest definition and commits it. Throws if the address names a channel.
Task<> change_definition(const Call& call, const Address& address, DefinitionChange change);

// Throws unless the queue's dead-letter queue, if it has one, takes its dead letters and the caller may send to it.
void check_dead_letter_queue(const Call& call, const pb::QueueDefinition& source);

}  // namespace sluice::sqs
