// Listing and describing topics and subscriptions. SNS creates and changes them.

#include "model/topics.h"

#include <absl/strings/ascii.h>

#include "api/admin/operations.h"
#include "api/common/subscriptions.h"
#include "async/await.h"
#include "catalog/topic_edits.h"
#include "model/counters.h"
#include "model/failures.h"
#include "model/topic_attributes.h"
#include "model/topic_options.h"

namespace sluice::admin {
namespace {

constexpr std::uint32_t topics_listed_max = 1000;
constexpr std::size_t page_subscriptions_full = 4000;  // A page of topics ends once it has summed up this many.

constexpr auth::Access reading_subscription{auth::Permission::inspect, "GetSubscriptionAttributes"};
constexpr auth::Access changing_subscription{auth::Permission::manage, "SetSubscriptionAttributes"};

bool is_pending(const Queue& subscription) {
  return subscription.definition().subscription().state() == pb::Subscription::PENDING;
}

void put_deliveries(json::object& entry, const api::SubscriptionStatus& status, const SubscriptionReport& report) {
  const pb::DeliveryStatus& deliveries = report.deliveries;
  json::array losses;
  for (const pb::Losses::Entry& lost : deliveries.losses().entries()) {
    json::object loss = describe_cause(lost.cause());
    loss.insert({{"dropped", lost.dropped()}, {"deadLettered", lost.dead_lettered()}, {"lastAt", lost.last_at()}});
    losses.emplace_back(std::move(loss));
  }
  json::object described{{"backlog", status.backlog()},
                         {"bytes", report.counts.bytes()},
                         {"oldestAgeMillis", oldest_age(report.counts, Loop::current().now()).count()},
                         {"matched", report.counts.sent()},
                         {"delivered", report.counts.deleted()},
                         {"failedAttempts", deliveries.failed_attempts()},
                         {"dropped", status.dropped()},
                         {"deadLettered", status.dead_lettered()}};
  described.emplace("losses", std::move(losses));
  if (status.failing()) described.emplace("failingSince", deliveries.failing_since());
  if (const pb::Failure& last = deliveries.last_failure(); last.cause() != pb::Failure::NONE) {
    json::object failure = describe_cause(last.cause());
    failure.emplace("at", last.at());
    if (!last.detail().empty()) failure.emplace("detail", last.detail());
    described.emplace("lastFailure", std::move(failure));
  }
  entry.emplace("deliveries", std::move(described));
}

// Only about the queues that the caller may see.
void put_warnings(json::object& entry, const Call& call, const Queue& subscription) {
  json::array warnings;
  for (const api::Obstacle& obstacle :
       api::find_obstacles(call.broker.catalog(), call.gate, call.options, subscription)) {
    if (call.caller.may(auth::inspecting, obstacle.queue)) warnings.emplace_back(obstacle.sentence);
  }
  if (!warnings.empty()) entry.emplace("warnings", std::move(warnings));
}

json::object describe_subscription(const Call& call, const api::SubscriptionStatus& status) {
  const Queue& queue = *status.subscription;
  const pb::Subscription& subscription = queue.definition().subscription();
  json::object entry{{"name", queue.name()},
                     {"arn", topic_arn(call.options, queue.name())},
                     {"topic", owner_in_name(queue.name())},
                     {"protocol", name_of(subscription.protocol())},
                     {"endpoint", subscription.endpoint()},
                     {"pending", is_pending(queue)},
                     {"raw", queue.options().raw},
                     {"filtered", queue.options().filter.has_value()},
                     {"createdAt", queue.definition().created_at()}};
  const auto add = [&](std::string_view name, const std::string& text) {
    if (!text.empty()) entry.emplace(name, text);
  };
  add("queue", queue.settings().relay().queue_name());
  add("channels", to_string(queue.settings().relay().selector()));
  add("deadLetterQueue", queue.settings().dead_letter().queue_name());
  if (status.report) put_deliveries(entry, status, *status.report);
  put_warnings(entry, call, queue);
  return entry;
}

struct TopicTotals {
  std::uint64_t pending = 0;
  std::uint64_t failing = 0;
  std::uint64_t backlog = 0;
  std::uint64_t dropped = 0;
  std::uint64_t dead_lettered = 0;

  void add(const api::SubscriptionStatus& status) {
    pending += is_pending(*status.subscription) ? 1 : 0;
    failing += status.failing() ? 1 : 0;
    backlog += status.backlog();
    dropped += status.dropped();
    dead_lettered += status.dead_lettered();
  }
};

// Without the figures if the caller has only some channels, or the shard does not answer.
Task<json::object> describe_topic(const Call& call, QueuePtr topic) {
  json::object entry;
  entry.emplace("name", topic->name());
  entry.emplace("arn", topic_arn(call.options, topic->name()));
  entry.emplace("fifo", topic->settings().fifo());
  entry.emplace("createdAt", topic->definition().created_at());
  if (!call.caller.may(inspecting_all, *topic)) co_return entry;

  std::vector<QueuePtr> subscriptions = subscriptions_of(call.broker.catalog(), *topic, Loop::current().now());
  entry.emplace("subscriptions", subscriptions.size());
  json::object figures;
  try {
    const pb::Counts counts = co_await call.broker.count(topic, whole_queue());
    figures.emplace("published", counts.sent());
  } catch (const Refusal&) {
    co_return entry;
  }
  TopicTotals totals;
  api::StatusVisitor add = std::bind_front(&TopicTotals::add, &totals);
  co_await api::visit_statuses(call.broker, std::move(subscriptions), std::move(add), call.request.cancellation);
  figures.emplace("pending", totals.pending);
  figures.emplace("failing", totals.failing);
  figures.emplace("backlog", totals.backlog);
  figures.emplace("dropped", totals.dropped);
  figures.emplace("deadLettered", totals.dead_lettered);
  entry.emplace("figures", std::move(figures));
  co_return entry;
}

Task<> put_topic_entry(json::value& entry, const Call& call, QueuePtr topic) {
  json::object described = co_await describe_topic(call, std::move(topic));
  entry = std::move(described);
}

// Those that the caller may see and that match the query's `search`, in name order.
std::vector<QueuePtr> find_listed(const Call& call, std::string_view prefix, Catalog::Listed wanted) {
  const std::string search = absl::AsciiStrToLower(std::string(call.text("search")));
  const auto has_it = [&](const std::string& text) {
    return search.empty() || absl::AsciiStrToLower(text).find(search) != std::string::npos;
  };
  const Instant now = Loop::current().now();
  std::vector<QueuePtr> found = call.broker.catalog().list(prefix, "", queues_max, wanted);
  std::erase_if(found, [&](const QueuePtr& each) {
    const pb::Subscription& subscription = each->definition().subscription();
    return !(has_it(each->name()) || has_it(subscription.endpoint())) || !is_subscribed(subscription, now) ||
           !call.caller.may(call.access, *each);
  });
  return found;
}

// Leaves in `found` only the page that the query asks for, and starts the answer.
json::object cut_page(const Call& call, std::vector<QueuePtr>& found) {
  const std::uint32_t limit = call.number("limit", 100, topics_listed_max);
  json::object output{{"now", to_millis(Loop::current().now())}, {"total", found.size()}};
  std::erase_if(found, [&](const QueuePtr& each) { return each->name() <= call.text("after"); });
  std::size_t taken = 0;
  for (std::size_t asked = 0; taken < found.size() && taken < limit && asked < page_subscriptions_full; ++taken)
    asked += call.broker.catalog().hidden_queues_of(found[taken]->id()).size();
  if (taken < found.size()) output.emplace("next", found[taken - 1]->name());
  found.resize(taken);
  return output;
}

}  // namespace

json::object describe_cause(pb::Failure::Cause cause) {
  const FailureKind& kind = kind_of(cause);
  return {{"cause", kind.name}, {"text", kind.sentence}};
}

QueuePtr find_topic_or_subscription(const Call& call, std::string_view name, auth::Access access,
                                    const Selector& selector) {
  const Catalog& catalog = call.broker.catalog();
  const QueuePtr topic = catalog.find(owner_in_name(name));
  if (!topic) {
    call.caller.require(access, owner_in_name(name), selector);
    return nullptr;
  }
  call.caller.require(access, *topic, selector);
  QueuePtr found = catalog.find(name);
  return found && is_subscribed(found->definition().subscription(), Loop::current().now()) ? found : nullptr;
}

Subscribers subscribers_of(const Catalog& catalog, const Queue& queue) {
  Subscribers found;
  if (queue.hidden()) return found;
  const Instant now = Loop::current().now();
  for (const QueuePtr& each : catalog.list("", "", queues_max, Catalog::Listed::subscriptions)) {
    if (!is_subscribed(each->definition().subscription(), now)) continue;
    if (each->settings().relay().queue_name() == queue.name()) found.feeding.push_back(each);
    if (each->settings().dead_letter().queue_name() == queue.name()) found.dead_lettering.push_back(each);
  }
  return found;
}

Task<json::object> describe_topic_or_subscription(const Call& call, QueuePtr queue) {
  json::object entry;
  if (queue->is_topic()) {
    entry = co_await describe_topic(call, queue);
  } else {
    const api::SubscriptionStatus status = co_await api::status_of(call.broker, queue);
    entry = describe_subscription(call, status);
    entry.emplace("mayChange", call.caller.may(changing_subscription, *queue) || call.caller.owns(*queue));
  }
  // A policy may name other channels.
  if (call.caller.may(queue->is_topic() ? inspecting_all : reading_subscription, *queue))
    entry.emplace("attributes", attributes_of_topic(call.options, queue->definition()));
  co_return entry;
}

Task<json::object> list_topics(const Call& call) {
  std::vector<QueuePtr> found = find_listed(call, "", Catalog::Listed::topics);
  json::object output = cut_page(call, found);
  json::array topics(found.size());
  std::vector<Task<>> calls;
  calls.reserve(found.size());
  for (std::size_t at = 0; at < found.size(); ++at) calls.push_back(put_topic_entry(topics[at], call, found[at]));
  if (!calls.empty()) co_await when_all(std::move(calls));
  output.emplace("topics", std::move(topics));
  co_return output;
}

Task<json::object> list_subscriptions(const Call& call) {
  const std::string_view topic = call.text("topic");
  if (!topic.empty()) {
    if (!has_topic_mark(topic) || !is_topic_name(topic.substr(1)))
      throw aws::invalid_parameter("topic", topic, "It must be @ and a topic's name.");
    if (!find_topic_or_subscription(call, topic, call.access, whole_queue())) throw no_such_topic(topic);
  }
  std::vector<QueuePtr> found =
      find_listed(call, topic.empty() ? "" : fmt::format("{}:", topic), Catalog::Listed::subscriptions);
  json::object output = cut_page(call, found);
  json::array subscriptions;
  api::StatusVisitor add = [&](const api::SubscriptionStatus& status) {
    subscriptions.emplace_back(describe_subscription(call, status));
  };
  co_await api::visit_statuses(call.broker, std::move(found), std::move(add), call.request.cancellation);
  output.emplace("subscriptions", std::move(subscriptions));
  co_return output;
}

}  // namespace sluice::admin
