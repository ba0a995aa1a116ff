#pragma once

#include "engine/engine.h"
#include "http/client.h"
#include "model/delivery_policy.h"
#include "shard/shard_host.h"

// One attempt to deliver a message over HTTP: what is sent, and what follows from the answer.

namespace sluice {

// `body` is from render().
http::Post post_of(pb::Body body, const Queue& subscription, const DeliveryPolicy& policy, Keyring& keyring);

// Fills in what becomes of the message. The report already has its sequence and receives.
void judge_post(PostReport& report, const http::Posted& answer, const RetryPolicy& policy, bool is_confirmation);

}  // namespace sluice
