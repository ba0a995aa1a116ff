#pragma once

#include <vector>

#include "broker/broker.h"
#include "http/message.h"

namespace sluice::api {

// Holds a receive's deliveries while its response is made. Then it leaves the request a way to give them back, for
// when making or sending the response fails.
class Handover {
 public:
  Handover(Broker& broker, http::Request& request, QueuePtr queue, std::vector<Delivery> deliveries)
      : broker_(broker), request_(request), queue_(std::move(queue)), deliveries_(std::move(deliveries)) {}
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover();

  [[nodiscard]] std::vector<Delivery>& deliveries() { return deliveries_; }

  // About how long their text is, so that it is allocated once. Each takes `entry_bytes` besides its body.
  [[nodiscard]] std::size_t text_bytes(std::size_t entry_bytes) const;

 private:
  Broker& broker_;
  http::Request& request_;
  QueuePtr queue_;
  std::vector<Delivery> deliveries_;
};

}  // namespace sluice::api
