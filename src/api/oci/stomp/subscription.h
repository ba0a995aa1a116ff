#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "api/oci/stomp/frame.h"
#include "api/oci/stomp/login.h"
#include "api/oci/stomp/wire.h"
#include "broker/broker.h"

namespace sluice::stomp {

// A repeating long poll. It receives only up to the client's prefetch limit, leaving the rest for other consumers.
class Subscription {
 public:
  // Throws ProtocolError, oci::Error, auth::Denial, or Refusal if there is no memory for another.
  Subscription(Broker& broker, const Login& login, Wire& wire, Version version, const Frame& subscribe);

  // Delivers until end(). Throws Refusal if the queue is deleted or unavailable, and auth::Denial.
  Task<> run();

  // Nothing is written after this. Unacknowledged messages stay leased until their visibility timeout.
  void end();
  [[nodiscard]] bool ended() const { return ended_.cancelled(); }

  // Frees this message's prefetch slot, if it has one.
  void release(std::string_view receipt);

  // Makes run() check again whether it can deliver.
  void wake() { nap_.cancel(Cancellation::Reason::stopping); }

 private:
  // Frees the prefetch slots of expired leases, and returns the time until the next one expires.
  Millis release_lapsed();

  [[nodiscard]] Poll next_poll(const Queue& queue) const;
  Task<> receive_and_deliver(QueuePtr queue);
  void deliver(const QueuePtr& queue, Delivery delivery);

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
  MemoryCharge charge_;  // Taken once, so that a flood of polls cannot end a subscription between two of its own.

  std::map<std::string, Instant, std::less<>> unacknowledged_;  // Each receipt, and its lease's end.
  Cancellation ended_;
  Cancellation nap_;
};

}  // namespace sluice::stomp
