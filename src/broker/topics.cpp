#include "model/topics.h"

#include <bitset>

#include "async/await.h"
#include "broker/broker.h"
#include "catalog/audience.h"
#include "catalog/message_ids.h"
#include "model/topic_options.h"
#include "schema/serialize.h"

namespace sluice {
namespace {

constexpr Seconds deliveries_wait_max{2};
constexpr Millis pause_while_delivering{5};

// A FIFO topic's ids follow from its sequences, so that a duplicate has the original's. Any other id is signed, and so
// must be known first.
void stamp(pb::Notification& notification, const Queue& topic) {
  notification.set_published_at(to_millis(Loop::current().now()));
  if (topic.settings().fifo()) return;
  notification.set_id(std::string(random_uuid().text()));
  notification.set_signature_version(topic.options().signature_version);
}

pb::Command count_of(const Queue& subscription) {
  pb::Command command = command_for(subscription, 0);
  command.mutable_count();
  return command;
}

Task<> wait_for_deliveries(Backend& backend, QueuePtr subscription, Instant deadline) {
  Cancellation never_cancelled;
  for (Millis pause = pause_while_delivering; Loop::current().now() + pause < deadline; pause *= 2) {
    const pb::Reply reply = co_await ask(backend, count_of(*subscription));
    if (reply.outcome() != pb::OK || reply.deliveries().failing_since() != 0) co_return;
    if (reply.counts(0).ready() + reply.counts(0).in_flight() == 0) co_return;
    co_await sleep_for(pause, never_cancelled);
  }
}

}  // namespace

Task<std::vector<Published>> Broker::publish(QueuePtr topic, std::vector<Outgoing> messages) {
  const std::shared_ptr<const Audience> audience = catalog().audience_of(topic->id());
  std::vector<Published> published(messages.size());
  std::vector<Notary::Wanted> to_sign;
  for (std::size_t at = 0; at < messages.size(); ++at) {
    Outgoing& message = messages[at];
    pb::Notification& notification = *message.body.mutable_notification();
    stamp(notification, *topic);
    if (!message.id_scope.empty()) notification.set_id_scope(message.id_scope);
    published[at].id = notification.id();
    std::bitset<pb::Subscription::Protocol_ARRAYSIZE> enveloped;
    for (const Queue* subscription : audience->takers_of(message.body)) {
      message.subscriptions.push_back(partition_id(subscription->id(), 0));
      const Protocol protocol = subscription->definition().subscription().protocol();
      if (subscription->options().raw || enveloped.test(protocol)) continue;
      enveloped.set(protocol);
      to_sign.push_back({&message.body, protocol});
    }
  }
  co_await backend_.notary().sign(std::move(to_sign));

  SendOptions options;
  const std::vector<Sent> sent = co_await send(topic, std::move(messages), std::move(options));
  for (std::size_t at = 0; at < sent.size(); ++at) {
    published[at].outcome = sent[at].outcome;
    published[at].sequence_number = sent[at].id;
    if (topic->settings().fifo()) published[at].id = message_uuid(catalog(), sent[at].id).text();
  }
  co_return published;
}

Task<> Broker::send_confirmation(QueuePtr subscription, pb::Body body) {
  const QueuePtr topic = catalog().find(subscription->definition().parent());
  if (!topic) throw Refusal(pb::NO_SUCH_QUEUE);
  stamp(*body.mutable_notification(), *topic);
  std::vector<Notary::Wanted> to_sign{{&body, subscription->definition().subscription().protocol()}};
  co_await backend_.notary().sign(std::move(to_sign));
  std::vector<Outgoing> messages(1);
  messages.front().body = std::move(body);
  SendOptions options;
  const std::vector<Sent> sent = co_await send(subscription, std::move(messages), std::move(options));
  if (sent.front().outcome != pb::OK) throw Refusal(sent.front().outcome);
}

Task<std::string> Broker::seal_password(QueuePtr topic, std::string password) {
  pb::Body body;
  body.set_text(std::move(password));
  if (body.text().empty() || !encrypts()) co_return serialize(body);
  const QueueKeyPtr key = co_await backend_.keyring().key_for(std::move(topic));
  co_return key->seal_body(serialize(body));
}

Task<SubscriptionReport> Broker::report_on(QueuePtr subscription) {
  const pb::Reply reply = co_await ask_partition(backend_, *subscription, count_of(*subscription));
  co_return SubscriptionReport{reply.counts(0), reply.deliveries()};
}

Task<> Broker::let_deliveries_end(std::vector<QueuePtr> subscriptions) {
  const Instant deadline = Loop::current().now() + deliveries_wait_max;
  std::vector<Task<>> waits;
  waits.reserve(subscriptions.size());
  for (QueuePtr& each : subscriptions) waits.push_back(wait_for_deliveries(backend_, std::move(each), deadline));
  co_await when_all(std::move(waits));
}

}  // namespace sluice
