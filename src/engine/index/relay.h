#pragma once

#include <cstdint>

#include "base/ids.h"
#include "base/time.h"
#include "schema/wire/calls.pb.h"

namespace sluice {

// What a subscription's partition keeps beside its backlog. Only the losses are logged.
struct Relay {
  enum class Target { unknown, queue, endpoint };

  Target target = Target::unknown;
  pb::DeliveryStatus status;
  bool listed = false;           // Among those that the engine has a delivery to start for.
  SegmentId losses_segment = 0;  // Of the last fact of its losses, if there is one.
  Instant give_up_at;            // Until then, there is no room for its dead letters among the moves.

  // Toward a queue.
  std::uint32_t in_transit = 0;
  std::uint32_t window = 16;   // The most that may be in transit.
  std::uint32_t progress = 0;  // Since it last drained. It sizes the next window.
  bool draining = false;       // A message has come back, so none leaves until all are answered.
  Instant refused_at;
  Instant resume_at;
  Millis pause{0};
};

}  // namespace sluice
