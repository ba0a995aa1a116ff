#pragma once

#include <array>
#include <vector>

#include "catalog/queue.h"
#include "model/filter_index.h"

namespace sluice {

// A topic's confirmed subscriptions, indexed by their filters. Any change to them makes a new one.
class Audience {
 public:
  explicit Audience(std::vector<QueuePtr> subscriptions);

  // Those that get this message. They last as long as the audience.
  [[nodiscard]] std::vector<const Queue*> takers_of(const pb::Body& body) const;

 private:
  std::vector<QueuePtr> subscriptions_;
  std::vector<std::uint32_t> unfiltered_;
  FilterIndex by_attributes_;
  std::array<FilterIndex, pb::Subscription::Protocol_ARRAYSIZE> by_body_;  // Each protocol may get a text of its own.
};

}  // namespace sluice
