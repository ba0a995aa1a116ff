#pragma once

#include <string_view>

#include <boost/json/object.hpp>

#include "api/common/call.h"
#include "catalog/message_ids.h"

// Queue operations shared by several APIs.

namespace sluice::api {

// Throws auth::Denial unless the caller has that access. Returns null if there is no such queue, but only to a caller
// with a grant on the name, so that others cannot probe for queues.
QueuePtr find_permitted_queue(const Call& call, std::string_view name, auth::Access access);

struct PermittedQueue {
  QueuePtr queue;
  ChannelSet channels;  // All on which the caller has the access.
};

// The same, for a call that may select channels.
PermittedQueue find_permitted_channels(const Call& call, std::string_view name, auth::Access access,
                                       const Selector& selector);

// The sum over what Caller::visible_channels returned.
Task<pb::Counts> count_visible(Broker& broker, QueuePtr queue, ChannelSet visible);

// Changes the rule on a selector. Throws InvalidInput on a bad name or value, and then changes nothing.
Task<> set_channel_rule(const Call& call, QueueId queue, Selector selector, const boost::json::object& attributes);

}  // namespace sluice::api
