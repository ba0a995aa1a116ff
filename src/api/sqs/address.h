#pragma once

#include <string>
#include <string_view>

#include "api/sqs/api.h"
#include "catalog/queue.h"
#include "model/channel_set.h"
#include "model/selector.h"

// Finding the queue that a request names. A name is a queue's, or <queue>~<selector> for some of its channels.

namespace sluice::sqs {

struct Address {
  QueuePtr queue;
  Selector selector;
  ChannelSet permitted;  // All channels on which the caller may run this action.

  [[nodiscard]] bool names_channels() const { return selector.kind() != Selector::ANY; }
};

// Throws if the queue does not exist, or the caller may not run this action on it. The channels need not exist.
Address resolve_name(const Call& call, std::string_view name);

// Resolves QueueUrl, or else the request's path. A URL's host is ignored, and a bare name is accepted too.
Address resolve_queue_url(const Call& call, const json::object& input);

std::string queue_url(const Call& call, std::string_view name);

}  // namespace sluice::sqs
