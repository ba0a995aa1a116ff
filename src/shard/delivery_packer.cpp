#include "shard/delivery_packer.h"

#include <numeric>

#include "catalog/send_entry.h"
#include "model/characters.h"
#include "model/refusal.h"
#include "model/topic_options.h"
#include "model/topics.h"
#include "schema/serialize.h"
#include "shard/rendering.h"

namespace sluice {
namespace {

// An envelope can be six times the size of its message. Nodes take no larger body from each other than this allows.
constexpr std::size_t departure_bytes_max = std::size_t{2} * message_bytes_max;

Parcel::Rendered checked_for_queues(pb::Body body) {
  body.clear_notification();
  Cause fault = pb::Failure::NONE;
  if (std::cmp_greater(body.attributes_size(), message_attributes_max)) fault = pb::Failure::TOO_MANY_ATTRIBUTES;
  if (find_forbidden_character(body.text())) fault = pb::Failure::FORBIDDEN_CHARACTER;
  return {std::move(body), fault};
}

Cause find_misfit(const Parcel::Rendered& message, const pb::Settings& queue) {
  const std::size_t size = size_of(message.body);
  // As in AWS, the queue's MaximumMessageSize binds only its senders.
  if (size > message_bytes_max || (queue.has_queue_bytes_max() && size > queue.queue_bytes_max()))
    return pb::Failure::TOO_LARGE;
  return queue.delay_seconds() >= queue.retention_seconds() ? pb::Failure::DELAY_TOO_LONG : message.fault;
}

}  // namespace

Task<> DeliveryPacker::pack_delivery(pb::Import::Entry& entry, const OutgoingMove& leaving, Parcel& parcel) {
  const auto [found, is_new] = targets_.try_emplace(queue_of(entry.partition()));
  Target& target = found->second;
  if (is_new) co_await look_up(found->first, target);
  const Queue* subscription = subscription_of(leaving);
  if (entry.withheld() != pb::Failure::NONE) co_return;
  if (!subscription || !target.queue) co_return entry.set_withheld(pb::Failure::QUEUE_MISSING);
  if (!parcel.intact) co_return entry.set_withheld(pb::Failure::DAMAGED);
  const std::string_view channel = delivery_channel(subscription->settings().relay(), leaving.channel, false);
  if (!admitted(parcel, *target.queue, channel)) co_return entry.set_withheld(pb::Failure::DENIED);

  std::optional<Parcel::Rendered> own;
  std::optional<Parcel::Rendered>& message = subscription->options().raw ? parcel.raw : own;
  if (!message) {
    pb::Body body = co_await render(host_, parcel.body, *subscription, message_id(shard_, leaving.sequence));
    message = checked_for_queues(std::move(body));
  }
  const pb::Settings& settings = target.queue->settings();
  if (const Cause misfit = find_misfit(*message, settings); misfit != pb::Failure::NONE)
    co_return entry.set_withheld(misfit);

  pb::Send& send = *entry.mutable_delivery();
  send.set_fan_out(target.queue->fans_out());
  pb::Send::Entry& sent = *send.add_entries();
  if (!channel.empty()) sent.mutable_channel()->assign(channel);
  settings.fifo() ? message->body.set_deduplication_id(parcel.body.deduplication_id())
                  : message->body.clear_deduplication_id();
  fill_entry(sent, *target.queue, message->body, {.scope = parcel.body.notification().id_scope()}, target.key.get());
  if (target.bytes.empty()) co_return;
  std::uint64_t& here = target.bytes.at(index_of(entry.partition()));
  send.set_bytes_elsewhere(std::accumulate(target.bytes.begin(), target.bytes.end(), std::uint64_t{0}) - here);
  here += sent.size();
}

Task<> DeliveryPacker::pack_departure(pb::Import::Entry& entry, const OutgoingMove& leaving, Parcel& parcel) {
  const Queue* subscription = subscription_of(leaving);
  const QueuePtr target = host_.catalog().find(queue_of(entry.partition()));
  if (!subscription || !target) co_return entry.set_withheld(pb::Failure::QUEUE_MISSING);
  // A confirmation's token is for its endpoint alone.
  if (!parcel.intact || parcel.body.notification().type() != pb::Notification::NOTIFICATION)
    co_return entry.set_withheld(pb::Failure::DAMAGED);
  const bool dead_letter = leaving.move.dead_letter();
  const std::string_view channel = dead_letter
                                       ? delivery_channel(subscription->settings().relay(), leaving.channel, true)
                                       : std::string_view(leaving.channel);
  if (dead_letter && !admitted(parcel, *target, channel)) co_return entry.set_withheld(pb::Failure::DENIED);

  pb::Body body = co_await render(host_, parcel.body, *subscription, message_id(shard_, leaving.sequence));
  if (size_of(body) > departure_bytes_max) co_return entry.set_withheld(pb::Failure::TOO_LARGE);
  dead_letter ? body.mutable_notification()->set_failure(leaving.move.failure()) : body.clear_notification();
  if (!target->settings().fifo()) body.clear_deduplication_id();
  entry.mutable_channel()->assign(channel);
  entry.set_size(static_cast<std::uint32_t>(size_of(body)));
  entry.set_body(serialize(body));
}

Task<> DeliveryPacker::look_up(QueueId id, Target& target) {
  target.queue = host_.catalog().find(id);
  if (!target.queue) co_return;
  const Queue& queue = *target.queue;
  if (host_.keyring().enabled() && !queue.settings().unencrypted())
    target.key = co_await host_.keyring().key_for(target.queue);
  if (queue.partitions() == 1 || !queue.settings().has_queue_bytes_max()) co_return;
  for (std::uint32_t index = 0; index < queue.partitions(); ++index) {
    pb::Command count = command_for(queue, index);
    count.mutable_count();
    const pb::Reply reply = co_await ask(host_, std::move(count));
    if (reply.outcome() != pb::OK) throw Refusal(reply.outcome());
    target.bytes.push_back(reply.bytes());
  }
}

const Queue* DeliveryPacker::subscription_of(const OutgoingMove& leaving) {
  const auto [found, is_new] = subscriptions_.try_emplace(leaving.partition);
  if (is_new) found->second = host_.catalog().find(queue_of(leaving.partition));
  return found->second.get();
}

bool DeliveryPacker::admitted(const Parcel& parcel, const Queue& target, std::string_view channel) const {
  return !outreach_.admits || outreach_.admits(parcel.body.notification().topic_arn(), target, channel);
}

}  // namespace sluice
