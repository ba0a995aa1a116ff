#pragma once

#include <string_view>

#include "api/oci/ids.h"
#include "catalog/catalog.h"

// How messages are addressed, over REST and STOMP alike.

namespace sluice::oci {

// The target of a queue's OCID: the queue itself or, with the suffix -dlq, its dead-letter queue.
struct Address {
  QueuePtr queue;  // Or the hidden queue of one of its consumer groups.
  bool dead_letters = false;
};

// An empty `group` means the primary consumer group. Throws Error if the queue or group does not exist.
Address find_address(const Catalog& catalog, const Ids& ids, std::string_view ocid, std::string_view group = {});

// The queue to receive from. Throws Error if it does not exist.
QueuePtr source_at(const Catalog& catalog, const Address& address);

// The queue to send to. Throws Error, citing the parameter `name`, for a dead-letter or FIFO queue.
QueuePtr target_at(const Address& address, std::string_view name);

// `text` must be valid UTF-8. Empty is allowed, and means no channel.
bool is_channel_id(std::string_view text);
constexpr std::string_view channel_id_requirement = "must have at most 256 bytes, and no * or control character";

}  // namespace sluice::oci
