#include "api/oci/address.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "api/oci/error.h"
#include "api/oci/limits.h"

namespace sluice::oci {

Address find_address(const Catalog& catalog, const Ids& ids, std::string_view ocid, std::string_view group) {
  constexpr std::string_view suffix = "-dlq";
  const bool dead_letters = ocid.ends_with(suffix);
  if (dead_letters) ocid.remove_suffix(suffix.size());
  QueuePtr queue = catalog.find(ids.parse(Resource::queue, ocid).value_or(0));
  if (!queue || queue->hidden()) throw not_found("queue");

  // The primary consumer group, which every queue has, uses the queue's own id.
  if (group.empty() || ids.parse(Resource::queue, group) == queue->id()) return {std::move(queue), dead_letters};
  QueuePtr copies = catalog.find(ids.parse(Resource::consumer_group, group).value_or(0));
  if (!copies || !copies->hidden() || !find_group(queue->definition(), copies->id())) throw not_found("consumer group");
  return {std::move(copies), dead_letters};
}

QueuePtr source_at(const Catalog& catalog, const Address& address) {
  if (!address.dead_letters) return address.queue;
  QueuePtr dead_letters = catalog.dead_letter_queue_of(address.queue->id());
  if (!dead_letters) throw not_found("dead-letter queue");
  return dead_letters;
}

QueuePtr target_at(const Address& address, std::string_view name) {
  if (address.dead_letters) throw invalid_parameter(name, "names a dead-letter queue, which takes no messages");
  if (address.queue->settings().fifo()) {
    throw invalid_parameter(name, "names a FIFO queue, which takes messages only through the SQS API");
  }
  return address.queue;
}

bool is_channel_id(std::string_view text) {
  return text.size() <= channel_bytes_max &&
         std::ranges::none_of(text, [](char c) { return c == '*' || absl::ascii_iscntrl(c); });
}

}  // namespace sluice::oci
