#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "auth/gate.h"
#include "broker/broker.h"
#include "model/names.h"

// How subscriptions' deliveries go, for the admin API, the metrics and the log.

namespace sluice::api {

struct SubscriptionStatus {
  QueuePtr subscription;
  std::optional<SubscriptionReport> report;  // Empty if its shard did not answer.

  // These are 0 or false without a report.
  [[nodiscard]] bool failing() const { return report && report->deliveries.failing_since() != 0; }
  [[nodiscard]] std::uint64_t backlog() const;
  [[nodiscard]] std::uint64_t dropped() const;
  [[nodiscard]] std::uint64_t dead_lettered() const;
};

Task<SubscriptionStatus> status_of(Broker& broker, QueuePtr subscription);

// Visits them in order, and lets the loop and the shards do other work in between. Throws Refusal once cancelled.
using StatusVisitor = std::function<void(SubscriptionStatus)>;
Task<> visit_statuses(Broker& broker, std::vector<QueuePtr> subscriptions, StatusVisitor visit,
                      Cancellation& cancellation);

// Why a subscription's queue, or its dead-letter queue, would refuse a message. SNS subscribes without a check.
struct Obstacle {
  std::string queue;
  std::string sentence;
};
std::vector<Obstacle> find_obstacles(const Catalog& catalog, const auth::Gate& gate, const Location& here,
                                     const Queue& subscription);

}  // namespace sluice::api
