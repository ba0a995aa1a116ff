#include "api/common/subscriptions.h"

#include <algorithm>

#include <fmt/format.h>

#include "async/await.h"
#include "model/topics.h"

namespace sluice::api {
namespace {

constexpr std::size_t statuses_per_step = 250;

std::uint64_t sum_of_losses(const std::optional<SubscriptionReport>& report,
                            std::uint64_t (pb::Losses::Entry::*fate)() const) {
  std::uint64_t sum = 0;
  if (!report) return sum;
  for (const pb::Losses::Entry& entry : report->deliveries.losses().entries()) sum += (entry.*fate)();
  return sum;
}

Task<> fill_in_report(Broker& broker, SubscriptionStatus& status) {
  try {
    status.report = co_await broker.report_on(status.subscription);
  } catch (const Refusal&) {
    status.report.reset();
  }
}

}  // namespace

std::uint64_t SubscriptionStatus::backlog() const {
  return report ? report->counts.ready() + report->counts.in_flight() + report->counts.delayed() : 0;
}

std::uint64_t SubscriptionStatus::dropped() const { return sum_of_losses(report, &pb::Losses::Entry::dropped); }

std::uint64_t SubscriptionStatus::dead_lettered() const {
  return sum_of_losses(report, &pb::Losses::Entry::dead_lettered);
}

Task<SubscriptionStatus> status_of(Broker& broker, QueuePtr subscription) {
  SubscriptionStatus status{std::move(subscription)};
  co_await fill_in_report(broker, status);
  co_return status;
}

Task<> visit_statuses(Broker& broker, std::vector<QueuePtr> subscriptions, StatusVisitor visit,
                      Cancellation& cancellation) {
  for (std::size_t done = 0; done < subscriptions.size();) {
    if (done != 0) co_await sleep_for(Millis{0}, cancellation);
    if (cancellation.cancelled()) throw Refusal(pb::UNAVAILABLE);
    std::vector<SubscriptionStatus> step(std::min(statuses_per_step, subscriptions.size() - done));
    std::vector<Task<>> calls;
    calls.reserve(step.size());
    for (SubscriptionStatus& status : step) {
      status.subscription = std::move(subscriptions[done++]);
      calls.push_back(fill_in_report(broker, status));
    }
    co_await when_all(std::move(calls));
    for (SubscriptionStatus& status : step) visit(std::move(status));
  }
}

std::vector<Obstacle> find_obstacles(const Catalog& catalog, const auth::Gate& gate, const Location& here,
                                     const Queue& subscription) {
  const std::string topic = topic_arn(here, subscription.name().substr(0, subscription.name().find(':')));
  const pb::Settings& settings = subscription.settings();
  std::vector<Obstacle> found;
  const auto check = [&](const std::string& name, bool dead_letter) {
    if (name.empty()) return;
    const std::string_view role = dead_letter ? "dead-letter queue" : "queue";
    const QueuePtr queue = catalog.find(name);
    if (!queue) {
      found.push_back({name, fmt::format("The {} {} does not exist.", role, name)});
    } else if (!gate.admits(topic, *queue, delivery_channel(settings.relay(), "", dead_letter))) {
      found.push_back(
          {name, fmt::format("The {} {} needs a Policy that lets sns.amazonaws.com send from {}.", role, name, topic)});
    }
  };
  check(settings.relay().queue_name(), false);
  check(settings.dead_letter().queue_name(), true);
  return found;
}

}  // namespace sluice::api
