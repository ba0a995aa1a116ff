#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "broker/broker.h"
#include "stomp/frame.h"
#include "stomp/login.h"
#include "stomp/wire.h"

namespace sluice::stomp {

// A standing long poll. It takes only what its client has room for, so the rest stays with the queue's other consumers.
class Subscription {
 public:
  // Throws ProtocolError, oci::Error or auth::Denial.
  Subscription(Broker& broker, const Login& login, Wire& wire, Version version, const Frame& subscribe);

  // Delivers until end(). Throws Refusal if the queue is deleted or unavailable, and auth::Denial.
  Task<> run();

  // Nothing is written after this. What is unacknowledged waits out its visibility.
  void end();
  [[nodiscard]] bool ended() const { return ended_.cancelled(); }

  // Frees the place of this message, if it has one.
  void release(std::string_view receipt);

  // Looks again for room.
  void wake() { nap_.cancel(Cancellation::Reason::stopping); }

 private:
  // Frees the places of the leases that have lapsed, and returns the time until the next does.
  Millis release_lapsed();

  [[nodiscard]] Poll next_poll(const Queue& queue) const;
  void deliver(Delivery delivery);

  Broker& broker_;
  const Login& login_;
  Wire& wire_;
  Version version_;
  std::string id_;
  std::string ocid_;
  QueueId queue_;
  Selector selector_;
  std::optional<std::uint32_t> visibility_seconds_;
  std::uint32_t prefetch_;

  std::map<std::string, Instant, std::less<>> unacknowledged_;  // Each receipt, and its lease's end.
  Cancellation ended_;
  Cancellation nap_;
};

}  // namespace sluice::stomp
