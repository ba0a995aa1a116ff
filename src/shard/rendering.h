#pragma once

#include "shard/shard_host.h"

namespace sluice {

// Gives a published message in the form that this subscription delivers: raw, or in its envelope. The result's
// notification has only what a dead letter keeps. If `published` lacks a signature that is needed, because the
// subscription was raw at the time, it gains one. Throws Refusal.
Task<pb::Body> render(ShardHost& host, pb::Body& published, const Queue& subscription, MessageId id);

}  // namespace sluice
