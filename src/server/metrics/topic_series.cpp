// Metrics for topics and subscriptions.

#include <map>
#include <tuple>
#include <vector>

#include "api/common/subscriptions.h"
#include "async/await.h"
#include "catalog/topic_edits.h"
#include "model/counters.h"
#include "model/failures.h"
#include "model/topics.h"
#include "server/metrics/series.h"

namespace sluice::metrics {
namespace {

// A subscription takes about 1.2 KiB of an answer.
constexpr std::size_t topics_reported_max = 5000;
constexpr std::size_t subscriptions_reported_max = 5000;
constexpr std::size_t topics_counted_per_step = 250;

// Lower for one that an operator would sooner see: down, then failing, then with drops, then the fuller, then the
// older.
auto precedence_of(const api::SubscriptionStatus& status) {
  return std::tuple(status.report.has_value(), !status.failing(), status.dropped() == 0, UINT64_MAX - status.backlog(),
                    status.subscription->id());
}

class SubscriptionFamilies {
 public:
  void add(const api::SubscriptionStatus& status) {
    const Queue& queue = *status.subscription;
    const std::string labels =
        label("topic", queue.name().substr(0, queue.name().find(':'))) + "," + label("subscription", queue.name());
    // A URL may have a secret in it, so only a queue is named.
    const std::string protocol(name_of(queue.definition().subscription().protocol()));
    info_.add(labels + "," + label("protocol", protocol) + "," + label("queue", queue.settings().relay().queue_name()),
              1);
    up_.add(labels, status.report ? 1 : 0);
    if (!status.report) return;
    const auto& [counts, deliveries] = *status.report;
    backlog_.add(labels, status.backlog());
    bytes_.add(labels, counts.bytes());
    age_.add(labels, std::chrono::duration<double>(oldest_age(counts, Loop::current().now())).count());
    failing_.add(labels, status.failing() ? 1 : 0);
    matched_.add(labels, counts.sent());
    delivered_.add(labels, counts.deleted());
    failed_.add(labels, deliveries.failed_attempts());
    dropped_.add(labels, status.dropped());
    dead_lettered_.add(labels, status.dead_lettered());
    for (const pb::Losses::Entry& lost : deliveries.losses().entries()) {
      const std::string by_cause = labels + "," + label("cause", std::string(kind_of(lost.cause()).name));
      losses_.add(by_cause + R"(,fate="dropped")", lost.dropped());
      losses_.add(by_cause + R"(,fate="dead-lettered")", lost.dead_lettered());
    }
  }

  void append_to(std::string& text) const {
    for (const Family* family : {&info_, &up_, &backlog_, &bytes_, &age_, &failing_, &matched_, &delivered_, &failed_,
                                 &dropped_, &dead_lettered_, &losses_})
      text += family->text();
  }

 private:
  Family info_{"sluice_subscription_info", "gauge", "Where the subscription delivers."};
  Family up_{"sluice_subscription_up", "gauge", "Whether the subscription's shard answered."};
  Family backlog_{"sluice_subscription_backlog_messages", "gauge", "Messages that are not yet delivered."};
  Family bytes_{"sluice_subscription_backlog_bytes", "gauge", "The size of the backlog."};
  Family age_{"sluice_subscription_oldest_message_age_seconds", "gauge",
              "The age of the backlog's oldest message, or 0 without one."};
  Family failing_{"sluice_subscription_failing", "gauge", "Whether the last attempt to deliver failed."};
  Family matched_{"sluice_subscription_matched_messages_total", "counter", "Messages that entered the backlog."};
  Family delivered_{"sluice_subscription_delivered_messages_total", "counter", "Messages delivered."};
  Family failed_{"sluice_subscription_failed_attempts_total", "counter", "Attempts to deliver that failed."};
  // These two are there from the start, so that Prometheus sees the first loss as an increase.
  Family dropped_{"sluice_subscription_dropped_messages_total", "counter", "Messages given up and lost."};
  Family dead_lettered_{"sluice_subscription_dead_lettered_messages_total", "counter",
                        "Messages given up and moved to the dead-letter queue."};
  Family losses_{"sluice_subscription_undelivered_messages_total", "counter",
                 "Messages given up, for each cause that has occurred."};
};

Task<> add_published(Broker& broker, QueuePtr topic, Family& published) {
  try {
    const pb::Counts counts = co_await broker.count(topic, whole_queue());
    published.add(label("topic", topic->name()), counts.sent());
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): its subscriptions, on the same shard, show as down.
  }
}

std::string omitted_series(std::string_view name, std::string_view help, std::size_t all, std::size_t reported) {
  return all > reported ? Family(name, "gauge", help).add("", all - reported).text() : "";
}

}  // namespace

Task<std::string> topic_series(Broker& broker, const auth::Caller& caller, std::string prefix,
                               Cancellation& cancellation) {
  std::vector<QueuePtr> topics = broker.catalog().list(prefix, "", queues_max, Catalog::Listed::topics);
  std::erase_if(topics, [&](const QueuePtr& topic) { return !caller.may(auth::inspecting, *topic); });
  if (topics.empty()) co_return std::string();

  Family published("sluice_topic_published_messages_total", "counter", "Messages published.");
  std::vector<QueuePtr> subscriptions;
  std::vector<Task<>> calls;
  for (std::size_t at = 0; at < topics.size(); ++at) {
    const std::vector<QueuePtr> own = subscriptions_of(broker.catalog(), *topics[at], Loop::current().now());
    subscriptions.insert(subscriptions.end(), own.begin(), own.end());
    if (at < topics_reported_max) calls.push_back(add_published(broker, topics[at], published));
    if (calls.size() == topics_counted_per_step || (at + 1 == topics.size() && !calls.empty())) {
      co_await when_all(std::move(calls));
      calls = std::vector<Task<>>();
    }
  }

  std::map<decltype(precedence_of({})), api::SubscriptionStatus> reported;
  api::StatusVisitor keep = [&reported](api::SubscriptionStatus status) {
    const auto precedence = precedence_of(status);
    reported.emplace(precedence, std::move(status));
    if (reported.size() > subscriptions_reported_max) reported.erase(std::prev(reported.end()));
  };
  co_await api::visit_statuses(broker, subscriptions, std::move(keep), cancellation);

  SubscriptionFamilies families;
  for (const auto& [precedence, status] : reported) families.add(status);
  std::string text = published.text();
  families.append_to(text);
  text += omitted_series("sluice_omitted_topics", "Topics that this scrape had no room for.", topics.size(),
                         topics_reported_max);
  text += omitted_series("sluice_omitted_subscriptions", "Subscriptions that this scrape had no room for.",
                         subscriptions.size(), subscriptions_reported_max);
  co_return text;
}

}  // namespace sluice::metrics
