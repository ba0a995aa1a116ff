#include "api/common/handover.h"

#include <utility>

namespace sluice::api {
namespace {

// For what a request may ask to have beside each body. Next to a large body it costs little, and saves a doubling.
constexpr std::size_t large_body_bytes = 16 << 10;
constexpr std::size_t large_entry_extra_bytes = 4 << 10;

}  // namespace

Handover::~Handover() {
  if (deliveries_.empty()) return;
  for (Delivery& delivery : deliveries_) pb::Body().Swap(&delivery.body);
  request_.undo_before = deliveries_.front().hidden_until;  // Then another receive may dead-letter it.
  request_.undo = [&broker = broker_, queue = std::move(queue_), deliveries = std::move(deliveries_)]() mutable {
    return broker.give_back(std::move(queue), std::move(deliveries));
  };
}

std::size_t Handover::text_bytes(std::size_t entry_bytes) const {
  std::size_t bytes = 0;
  for (const Delivery& delivery : deliveries_) {
    const std::size_t size = size_of(delivery.body);
    bytes += size + delivery.escape_bytes + entry_bytes + (size > large_body_bytes ? large_entry_extra_bytes : 0);
  }
  return bytes;
}

}  // namespace sluice::api
