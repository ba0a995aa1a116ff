#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/admin/api.h"
#include "api/aws/errors.h"
#include "api/common/queues.h"

namespace sluice::admin {

namespace json = boost::json;

using aws::Error;

namespace errors {

constexpr aws::ErrorKind no_such_queue{"", "NoSuchQueue", 404};
constexpr aws::ErrorKind no_such_message{"", "NoSuchMessage", 404};
constexpr aws::ErrorKind not_found{"", "NotFound", 404};
constexpr aws::ErrorKind method_not_allowed{"", "MethodNotAllowed", 405};
constexpr aws::ErrorKind conflict{"", "Conflict", 409};

}  // namespace errors

constexpr auth::Access inspecting_all{auth::Permission::inspect, auth::inspecting.action};
constexpr auth::Access listing_subscriptions{auth::Permission::inspect, "ListSubscriptionsByTopic"};
constexpr auth::Access starting_moves{auth::Permission::manage, "StartMessageMoveTask"};

struct Call : api::Call {
  const Options& server;
  std::vector<std::string> path_arguments;
  std::map<std::string, std::string, std::less<>> query;  // Without empty values.

  // These throw Error if the parameter is given and bad.
  [[nodiscard]] std::string_view text(std::string_view name) const;
  [[nodiscard]] std::uint32_t number(std::string_view name, std::uint32_t fallback, std::uint32_t high) const;
  [[nodiscard]] Selector selector() const;  // From `channel` or `prefix`.

  // Returns the value's index in `choices`, or 0 if the parameter is absent.
  [[nodiscard]] int choice(std::string_view name, const std::vector<std::string_view>& choices) const;
};

// The queue or topic whose grants cover this name.
inline std::string_view owner_in_name(std::string_view name) { return name.substr(0, name.find(':')); }

// The queue, topic or subscription that the path names. Throws unless it exists and the caller has the route's access
// to it, or to the channels that the query selects.
QueuePtr resolve_queue(const Call& call);

// The same for a route about messages, of which a topic keeps none. With `everywhere` it stands for its subscriptions.
QueuePtr resolve_holder(const Call& call);

Error no_such_topic(std::string_view name);  // Or subscription.

// In a backlog, the id that Publish returned. Anywhere else, the one that SQS gives.
std::string shown_id(const Catalog& catalog, const Queue& queue, const Delivery& message);

// The channels that figures of the queue may include. Throws auth::Denial if there are none.
ChannelSet require_visible_channels(const Call& call, const Queue& queue);

}  // namespace sluice::admin
