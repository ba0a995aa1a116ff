#include "broker/deliveries.h"

#include <fmt/format.h>

#include "broker/receipt.h"
#include "catalog/keyring.h"
#include "crypto/primitives.h"
#include "engine/index/expiring_map.h"

namespace sluice {

void add_deliveries(std::vector<Delivery>& deliveries, Backend& backend, const Queue& queue, std::uint32_t partition,
                    pb::Reply& reply) {
  deliveries.reserve(deliveries.size() + reply.messages_size());
  for (pb::Message& message : *reply.mutable_messages()) {
    Delivery& delivery = deliveries.emplace_back();
    delivery.local_id = message_id(queue.shard_of(partition), message.sequence());
    if (!backend.keyring().read_body(message.body(), delivery.body)) {
      deliveries.pop_back();
      continue;
    }
    const bool dead_letter = delivery.body.has_origin();
    delivery.id = dead_letter ? delivery.body.origin().message_id() : delivery.local_id;
    delivery.sent_at = from_millis(dead_letter ? delivery.body.origin().sent_at() : message.retained_from());
    delivery.channel = message.channel();
    delivery.receives = message.receives();
    delivery.first_received_at = from_millis(message.first_received_at());
    delivery.hidden_until = from_millis(message.hidden_until());
    delivery.expires_at = from_millis(message.retained_from()) + Seconds{queue.settings().retention_seconds()};
    if (message.received_at() == 0) continue;
    delivery.receipt = sign({.partition = partition_id(queue.id(), partition),
                             .sequence = message.sequence(),
                             .id = delivery.id,
                             .received_at = from_millis(message.received_at()),
                             .first_lease_end = from_millis(message.first_lease_end()),
                             .receives = message.receives()},
                            backend.catalog().installation().receipt_key());
  }
}

// Part of the stored format.
std::string hash_id(std::string_view scope, std::string_view id) {
  std::string key = sha256(fmt::format("{}:{}{}", scope.size(), scope, id));
  key.resize(hashed_id_bytes);
  return key;
}

}  // namespace sluice
