#include "simulation/clients.h"

#include <array>

#include <fmt/format.h>

#include "async/await.h"
#include "support/simulated_broker.h"

namespace sluice {
namespace {

constexpr int client_count = 4;
constexpr std::array queue_names{"plain", "wide", "ordered", "flaky", "dead", "brief"};

pb::Settings settings_of(std::string_view name) {
  pb::Settings settings = plain_settings();
  settings.set_fifo(name == "ordered");
  if (name != "plain") settings.set_partitions(name == "wide" || name == "flaky" ? 3 : 2);
  if (name == "flaky") {
    settings.mutable_dead_letter()->set_queue_name("dead");
    settings.mutable_dead_letter()->set_receives_max(1);
    settings.mutable_dead_letter()->set_on_lapse(true);
  }
  return settings;
}

bool has_moves(const Queue& queue) { return queue.name() == "flaky" || queue.name() == "dead"; }

template <class T>
Task<Outcome> outcome_of(Task<T> call) {
  try {
    co_await call;
  } catch (const Refusal& refusal) {
    co_return refusal.outcome();
  }
  co_return pb::OK;
}

pb::Peek peek_at(pb::Peek::State state, std::uint32_t limit) {
  pb::Peek request;
  request.set_state(state);
  request.set_limit(limit);
  return request;
}

}  // namespace

void Clients::connect(Broker& broker, Millis clock_error) {
  broker_ = &broker;
  clock_error_ = clock_error;
}

Task<> Clients::create_queues() {
  for (const char* name : queue_names) co_await create(name);
}

Task<> Clients::work(int calls) {
  std::vector<Task<>> clients;
  clients.reserve(client_count);
  for (int client = 0; client < client_count; ++client) clients.push_back(work_alone(client, calls));
  co_await when_all(std::move(clients));
}

Task<> Clients::work_alone(int client, int calls) {
  while (calls-- > 0) {
    const Outcome outcome = co_await outcome_of(call_one(client));
    if (outcome != pb::OK || one_in(3)) co_await pause(Millis(random_.below(600)));
  }
}

Task<> Clients::call_one(int client) {
  const QueuePtr queue = broker_->catalog().find(queue_names[random_.below(queue_names.size())]);
  const std::uint64_t draw = random_.below(100);
  if (draw < 3 || !queue) return create_or_delete(one_in(queue ? 8 : 2) ? "dead" : "brief");
  const bool fifo = queue->settings().fifo();
  std::string channel = !fifo && one_in(4) ? "" : fmt::format("client-{}-{}", client, random_.below(2));
  if (draw < 6 && !(fifo && channel.empty())) return purge(queue, channel);
  if (draw < 14) return redrive();
  if (draw < 58) return send(queue, channel);
  return consume(queue);
}

Task<> Clients::send(QueuePtr queue, std::string channel) {
  const bool fifo = queue->settings().fifo();
  std::vector<Ledger::Token> tokens;
  std::vector<Outgoing> messages(1 + random_.below(3));
  for (Outgoing& message : messages) {
    tokens.push_back(ledger_.offer(family_of(*queue), channel, random_.below(one_in(8) ? 6000 : 200)));
    message.channel = channel;
    message.body.set_text(ledger_.text_of(tokens.back()));
    if (fifo) message.body.set_deduplication_id(std::to_string(tokens.back()));
    if (!fifo && one_in(10)) message.delay = 2s;
  }
  const SendOptions options;
  Outcome outcome = co_await outcome_of(broker_->send(queue, messages, options));
  for (int retries = 0; fifo && outcome == pb::UNAVAILABLE && retries < 3; ++retries) {
    co_await pause(300ms);
    const Outcome again = co_await outcome_of(broker_->send(queue, messages, options));
    if (again == pb::OK) outcome = pb::OK;
  }
  for (const Ledger::Token token : tokens) ledger_.sent(token, outcome);
  ++tally_["sends " + pb::Outcome_Name(outcome)];
}

Task<std::vector<Clients::Held>> Clients::receive(QueuePtr queue, Seconds wait) {
  const Seconds visibility(1 + random_.below(4));
  const Poll poll{.limit = static_cast<std::uint32_t>(1 + random_.below(5)), .wait = wait, .visibility = visibility};
  const Millis until = now() + visibility;
  const Ledger::Tick asked = ledger_.tick();
  Cancellation unused;
  const std::vector<Delivery> batch = co_await broker_->receive(queue, poll, unused);

  std::vector<Held> held;
  for (const Ledger::Token token :
       ledger_.delivered(family_of(*queue), queue->settings().fifo(), asked, batch, {now(), until})) {
    const Delivery& delivery = batch[held.size()];
    ++tally_[delivery.body.has_origin() ? "dead letters received" : "messages received"];
    held.push_back({token, delivery.receipt, until});
  }
  co_return held;
}

Task<> Clients::consume(QueuePtr queue) {
  const std::vector<Held> held = co_await receive(queue, Seconds(random_.below(2)));
  if (held.empty() || one_in(queue->name() == "flaky" ? 2 : 5)) co_return;
  if (!one_in(4)) co_return co_await remove(queue, held);

  const std::vector<VisibilityChange> changes{{held[0].receipt, Seconds(random_.below(2) * 5)}};
  ledger_.shorten_lease(held[0].token, now() + changes[0].visibility);
  co_await broker_->change_visibility(queue, changes, pb::LIVE_LEASE);
}

// Once its lease is over a message may have moved to another queue, where the receipt does not reach it.
Task<> Clients::remove(QueuePtr queue, std::vector<Held> held) {
  std::vector<std::string> receipts;
  for (const Held& one : held) {
    ledger_.may_be_gone(one.token);
    receipts.push_back(one.receipt);
  }
  const std::vector<Settled> settled = co_await broker_->remove(queue, receipts, pb::ANY_DELIVERY);
  for (std::size_t at = 0; at < held.size(); ++at) {
    if (settled[at].outcome != pb::OK) ledger_.violate("a receipt was refused");
    if (!has_moves(*queue) || now() < held[at].until) ledger_.gone(held[at].token);
  }
}

Task<> Clients::purge(QueuePtr queue, std::string channel) {
  const std::vector<Selector> selectors{channel.empty() ? Selector{} : exact_selector(channel)};
  const Ledger::Tick asked = ledger_.tick();
  ledger_.purged(family_of(*queue), channel, 0);
  const Outcome outcome = co_await outcome_of(broker_->purge(queue, selectors));
  ledger_.purged(family_of(*queue), channel, outcome == pb::OK && !has_moves(*queue) ? asked : 0);
  ++tally_["purges"];
}

Task<> Clients::redrive() {
  const QueuePtr dead = broker_->catalog().find("dead");
  if (!dead) co_return;
  const auto partition = static_cast<std::uint32_t>(random_.below(dead->partitions()));
  const Peeked ready = co_await broker_->peek(dead, partition, peek_at(pb::Peek::READY, 4));
  pb::Redrive request;
  for (const Delivery& message : ready.messages) {
    pb::Redrive::Entry& entry = *request.add_entries();
    entry.set_sequence(sequence_of(message.local_id));
    entry.set_queue_name("flaky");
  }
  const std::vector<Outcome> outcomes = co_await broker_->redrive(dead, partition, request);
  tally_["messages redriven"] += std::ranges::count(outcomes, pb::OK);
}

Task<> Clients::create(std::string name) {
  QueueId id = 0;
  const CatalogEditor steps = [&](CatalogEdit& edit) {
    if (edit.catalog().find(name)) return;
    pb::QueueDefinition definition;
    definition.set_name(name);
    *definition.mutable_settings() = settings_of(name);
    id = edit.create_queue(definition);
  };
  co_await broker_->change_catalog(steps);
  if (id != 0 && !delete_tried_.contains(id)) queues_owed_.insert(id);
}

Task<> Clients::create_or_delete(std::string name) {
  const QueuePtr queue = broker_->catalog().find(name);
  if (!queue) co_return co_await create(name);
  queues_owed_.erase(queue->id());
  delete_tried_.insert(queue->id());
  maybe_deleted_.insert(family_of(*queue));
  const CatalogEditor steps = [&](CatalogEdit& edit) { edit.delete_queue(queue->id()); };
  co_await broker_->change_catalog(steps);
  queues_deleted_.insert(queue->id());
  ++tally_["queues deleted"];
}

Task<> Clients::audit() {
  for (const Ledger::Family family : std::exchange(maybe_deleted_, {})) ledger_.purged(family, "", 0);
  for (const QueueId id : queues_owed_) {
    if (!broker_->catalog().find(id)) ledger_.violate(fmt::format("lost: queue {}", id));
  }
  std::vector<std::pair<Ledger::Family, Delivery>> held;
  const std::vector<QueuePtr> queues = broker_->catalog().all_queues();
  for (const QueuePtr& queue : queues) {
    if (queues_deleted_.contains(queue->id())) ledger_.violate(fmt::format("resurrected: queue {}", queue->id()));
    for (std::uint32_t partition = 0; partition < queue->partitions(); ++partition) {
      Peeked all = co_await broker_->peek(queue, partition, peek_at(pb::Peek::ANY, UINT32_MAX));
      for (Delivery& message : all.messages) {
        if (std::chrono::abs(message.expires_at - Loop::current().now()) > 100h) ledger_.violate("a time is senseless");
        held.emplace_back(family_of(*queue), std::move(message));
      }
    }
  }
  ledger_.audit(held);
}

Task<> Clients::write_to_every_shard() {
  const QueuePtr wide = broker_->catalog().find("wide");
  std::set<ShardId> reached;
  for (int channel = 0; reached.size() < wide->partitions(); ++channel) {
    const std::string name = std::to_string(channel);
    if (reached.insert(wide->shard_of(wide->partition_of(name))).second) co_await send(wide, name);
  }
}

// Nothing may stay behind, such as a FIFO channel stuck on a damaged message.
Task<> Clients::drain() {
  const std::vector<QueuePtr> queues = broker_->catalog().all_queues();
  const Selector everything;
  for (int round = 0; round < 1000; ++round) {
    std::uint64_t left = 0;
    for (const QueuePtr& queue : queues) {
      const pb::Counts counts = co_await broker_->count(queue, everything);
      left += counts.ready() + counts.in_flight() + counts.delayed();
      if (counts.ready() == 0) continue;
      const std::vector<Held> held = co_await receive(queue, 1s);
      co_await remove(queue, held);
    }
    if (left == 0) co_return;
    co_await pause(200ms);
  }
  ledger_.violate("a queue cannot be emptied");
}

Task<> Clients::pause(Millis duration) {
  Cancellation unused;
  co_await sleep_for(duration, unused);
}

Ledger::Family Clients::family_of(const Queue& queue) const {
  return queue.name() == "dead" ? broker_->catalog().find("flaky")->id() : queue.id();
}

Millis Clients::now() const { return Loop::current().now().time_since_epoch() - clock_error_; }

}  // namespace sluice
