#pragma once

#include <string_view>

#include "broker/catalog.h"
#include "oci/ids.h"

// How messages are addressed, over REST and STOMP alike.

namespace sluice::oci {

// What a queue's OCID names: the queue, or with -dlq after it, the queue's dead letters.
struct Address {
  QueuePtr queue;  // Or the hidden queue of one of its consumer groups.
  bool dead_letters = false;
};

// An empty `group` is the primary one. Throws Error if either names nothing.
Address find_address(const Catalog& catalog, const Ids& ids, std::string_view ocid, std::string_view group = {});

// Where its messages are received from. Throws Error if that does not exist.
QueuePtr source_at(const Catalog& catalog, const Address& address);

// Where they are sent. Throws Error, about the parameter `name`, if it takes none.
QueuePtr target_at(const Address& address, std::string_view name);

bool is_utf8(std::string_view text);

// Of UTF-8 text. Empty is allowed, and means no channel.
bool is_channel_id(std::string_view text);
constexpr std::string_view channel_id_requirement = "must have at most 256 bytes, and no * or control character";

}  // namespace sluice::oci
