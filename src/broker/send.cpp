#include <absl/container/inlined_vector.h>

#include "broker/backend.h"
#include "broker/broker.h"
#include "broker/deliveries.h"
#include "broker/scatter.h"
#include "catalog/keyring.h"
#include "crypto/md5_lanes.h"

namespace sluice {
namespace {

std::uint64_t bytes_outside(const Queue& queue, std::uint32_t partition) {
  std::uint64_t bytes = 0;
  for (std::uint32_t other = 0; other < queue.partitions(); ++other) {
    if (other != partition) bytes += queue.gauge(other).bytes.load(std::memory_order_relaxed);
  }
  return bytes;
}

// Gauges go stale when messages expire or leave through another node. If this is true, recount before refusing a send.
bool looks_full(const Queue& queue, const std::vector<Outgoing>& messages) {
  if (queue.partitions() == 1 || !queue.settings().has_queue_bytes_max()) return false;
  std::uint64_t bytes = bytes_outside(queue, queue.partitions());
  for (const Outgoing& message : messages) bytes += size_of(message.body);
  return bytes > queue.settings().queue_bytes_max();
}

bool expires_before_due(const pb::Settings& settings, const Outgoing& message) {
  return message.delay.value_or(Seconds{settings.delay_seconds()}) >= Seconds{settings.retention_seconds()};
}

void hash_texts(std::vector<Outgoing>& messages) {
  absl::InlinedVector<std::string_view, 10> texts;
  for (const Outgoing& message : messages) texts.push_back(message.body.text());
  absl::InlinedVector<Md5Digest, 10> digests(texts.size());
  md5_each(texts, digests);
  for (std::size_t at = 0; at < messages.size(); ++at) {
    messages[at].body.mutable_text_md5()->assign(digests[at].data(), digests[at].size());
  }
}

void add_entry(pb::Send& request, const Queue& queue, Outgoing& message, const QueueKey* key) {
  pb::Send::Entry& entry = *request.add_entries();
  if (!message.channel.empty()) entry.set_channel(std::move(message.channel));
  if (message.delay) entry.set_delay_seconds(static_cast<std::uint32_t>(message.delay->count()));
  for (const PartitionId subscription : message.subscriptions) entry.add_takers(subscription);
  fill_entry(entry, queue, message.body, {message.id_scope, message.repeat_key}, key);
}

}  // namespace

Task<std::vector<Sent>> Broker::send(QueuePtr queue, std::vector<Outgoing> messages, SendOptions options) {
  if (looks_full(*queue, messages)) {
    Selector everything;
    co_await count(queue, std::move(everything));
  }

  QueueKeyPtr key;
  if (backend_.keyring().enabled() && !queue->settings().unencrypted())
    key = co_await backend_.keyring().key_for(queue);

  // One call's messages without a channel stay together, so that they cost one commit.
  const bool partitioned = queue->partitions() > 1;
  const auto nameless = partitioned ? static_cast<std::uint32_t>(backend_.draw() % queue->partitions()) : 0;
  hash_texts(messages);
  std::vector<Sent> sent(messages.size());
  Scatter scatter(*queue);
  for (std::size_t at = 0; at < messages.size(); ++at) {
    Outgoing& message = messages[at];
    if (expires_before_due(queue->settings(), message)) {
      sent[at].outcome = pb::DELAY_TOO_LONG;
      sent[at].at_fault = true;
      continue;
    }
    const std::uint32_t partition = message.channel.empty() ? nameless : queue->partition_of(message.channel);
    pb::Send& request = *scatter.command_of_next(partition).mutable_send();
    request.set_all_or_nothing(options.all_or_nothing);
    request.set_fan_out(queue->fans_out() || queue->is_topic());
    request.set_publish(queue->is_topic());
    if (partitioned && queue->settings().has_queue_bytes_max())
      request.set_bytes_elsewhere(bytes_outside(*queue, partition));
    if (!partitioned) request.mutable_entries()->Reserve(static_cast<int>(messages.size()));
    add_entry(request, *queue, message, key.get());
    sent[at].text_md5 = std::move(*message.body.mutable_text_md5());
    sent[at].id = message_id(queue->shard_of(partition), 0);
  }
  messages.clear();

  if (options.on_submit) options.on_submit();
  const std::vector<pb::Reply> replies = co_await ask_partitions(backend_, *queue, scatter.take_commands());
  for (std::size_t at = 0, asked = 0; at < sent.size(); ++at) {
    if (sent[at].outcome != pb::OK) continue;
    const pb::Result& result = scatter.result(replies, asked++);
    sent[at].outcome = result.outcome();
    sent[at].at_fault = result.at_fault();
    sent[at].duplicate = result.duplicate();
    sent[at].id += message_id(0, result.sequence());
    sent[at].expires_at = from_millis(result.time()) + Seconds{queue->settings().retention_seconds()};
  }
  co_return sent;
}

}  // namespace sluice
