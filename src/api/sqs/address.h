#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "broker/queue.h"
#include "schema/selector.h"
#include "sqs/call.h"

// Names, URLs and ARNs. A name is a queue's, or <queue>~<selector> for some of its channels.

namespace sluice::sqs {

struct Address {
  QueuePtr queue;
  Selector selector;

  [[nodiscard]] bool names_channels() const { return selector.kind() != Selector::ANY; }
};

struct Arn {
  std::string_view region;
  std::string_view account;
  std::string_view name;

  [[nodiscard]] bool is_local(const Options& options) const {
    return region == options.region && account == options.account;
  }
};

// Nothing unless it has the form of a queue's.
std::optional<Arn> parse_arn(std::string_view text);

bool is_queue_name(std::string_view name);
bool is_fifo_name(std::string_view name);
bool is_channel_name(std::string_view name);

// Every action comes by its queues through this, which throws auth::Denial unless the caller has that access. Null if
// there is no such queue, which only a caller with a grant on the name may learn.
QueuePtr find_permitted_queue(const Call& call, std::string_view name, auth::Access access);

// Throws if the queue does not exist, or the caller may not run this action on it. Its channels need not.
Address resolve_name(const Call& call, std::string_view name);

// From QueueUrl, or else the request's path. Only a URL's path counts, and a bare name may stand for one.
Address resolve_queue_url(const Call& call, const json::object& input);

std::string queue_url(const Call& call, std::string_view name);
std::string queue_arn(const Options& options, std::string_view name);

}  // namespace sluice::sqs
