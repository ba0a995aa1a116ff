#include <absl/container/inlined_vector.h>

#include "base/text.h"
#include "broker/backend.h"
#include "broker/broker.h"
#include "broker/deliveries.h"
#include "broker/scatter.h"
#include "catalog/keyring.h"
#include "crypto/md5_lanes.h"
#include "crypto/primitives.h"
#include "schema/serialize.h"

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
    messages[at].body.set_text_md5(digests[at].data(), digests[at].size());
  }
}

void fill_entry(pb::Send::Entry& entry, const Queue& queue, Outgoing& message, const QueueKey* key) {
  const pb::Settings& settings = queue.settings();
  pb::Body& body = message.body;
  if (settings.fifo()) {
    if (body.deduplication_id().empty()) body.set_deduplication_id(to_hex(sha256(body.text())));
    const std::string_view scope = settings.deduplicate_per_channel() ? message.channel : message.id_scope;
    // No deduplication id has a space, so none can equal a repeat key.
    entry.set_deduplication_key(message.repeat_key.empty() ? hash_id(scope, body.deduplication_id())
                                                           : hash_id(scope, " " + message.repeat_key));
  }
  if (!message.channel.empty()) entry.set_channel(std::move(message.channel));
  if (message.delay) entry.set_delay_seconds(static_cast<std::uint32_t>(message.delay->count()));
  for (const Queue::FanOutTarget& taker : queue.takers()) {
    if (taker.filter.matches(body)) entry.add_takers(partition_id(taker.queue, 0));
  }
  entry.set_size(static_cast<std::uint32_t>(size_of(body)));
  append_serialized(*entry.mutable_body(), body);
  if (key) entry.set_body(key->seal_body(entry.body()));
}

}  // namespace

std::size_t size_of(const pb::Body& body) {
  std::size_t bytes = body.text().size();
  for (const pb::Attribute& attribute : body.attributes()) {
    bytes += attribute.name().size() + attribute.type().size() + attribute.value().size();
  }
  return bytes;
}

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
    request.set_fan_out(queue->fans_out());
    if (partitioned && queue->settings().has_queue_bytes_max())
      request.set_bytes_elsewhere(bytes_outside(*queue, partition));
    fill_entry(*request.add_entries(), *queue, message, key.get());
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
