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

// The queue that the path names. Throws unless it exists and the caller has the route's access to it, or to the
// channels that the query selects.
QueuePtr resolve_queue(const Call& call);

// The channels that figures of the queue may include. Throws auth::Denial if there are none.
ChannelSet require_visible_channels(const Call& call, const Queue& queue);

}  // namespace sluice::admin
