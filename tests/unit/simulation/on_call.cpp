// The calls of an operator, who acts on messages without a receipt.

#include "broker/redrive_pass.h"
#include "simulation/clients.h"
#include "simulation/queues.h"

namespace sluice {

// A few messages of one partition.
Task<std::vector<Clients::Picked>> Clients::pick(QueuePtr queue, pb::Peek::State state, std::uint32_t limit) {
  const auto partition = static_cast<std::uint32_t>(random_.below(queue->partitions()));
  pb::Peek peek;
  peek.set_state(state);
  peek.set_limit(limit);
  peek.set_explain(has_tenants(broker().catalog()));
  const Ledger::Family family = family_of(*queue);
  const Ledger::Tick asked = ledger_.tick();
  Peeked peeked = co_await broker().peek(queue, partition, peek);
  std::vector<Picked> picked;
  for (Delivery& message : peeked.messages) {
    if (peek.explain() && message.waits.empty()) ledger_.violate("a message waits for no reason");
    if (const std::optional<Ledger::Token> token = ledger_.recognise(family, message, asked))
      picked.push_back({*token, {partition, sequence_of(message.local_id)}, std::move(message)});
  }
  co_return picked;
}

Task<> Clients::intervene(QueuePtr queue, Selector selector) {
  if (one_in(3)) return remove_one(queue);
  return one_in(2) || selector.kind() == Selector::ANY ? release_one(queue) : release_channels(queue, selector);
}

Task<> Clients::remove_one(QueuePtr queue) {
  const std::vector<Picked> picked = co_await pick(queue, pb::Peek::ANY, 5);
  if (picked.empty()) co_return;
  const Picked& one = picked[random_.below(picked.size())];
  ledger_.may_be_gone(one.token);
  const bool removed = co_await broker().remove_message(queue, one.place);
  if (removed) ledger_.gone(one.token);
  tally_["messages removed by id"] += removed;
}

Task<> Clients::release_one(QueuePtr queue) {
  const std::vector<Picked> picked = co_await pick(queue, one_in(2) ? pb::Peek::DELAYED : pb::Peek::IN_FLIGHT, 5);
  if (picked.empty()) co_return;
  const Picked& one = picked[random_.below(picked.size())];
  const std::size_t release = ledger_.begin_release(family_of(*queue), {}, one.token);
  const Outcome outcome = co_await outcome_of(broker().release_message(queue, one.place));
  ledger_.end_release(release, outcome);
  if (outcome == pb::OK && one.message.receives == 0)
    ledger_.delay_ended(one.token, one.message.hidden_until - one.message.sent_at);
  tally_["messages released by id"] += outcome == pb::OK;
}

Task<> Clients::release_channels(QueuePtr queue, Selector selector) {
  const std::size_t release = ledger_.begin_release(family_of(*queue), selector, std::nullopt);
  const Outcome outcome = co_await outcome_of(broker().release_channels(queue, selector));
  ledger_.end_release(release, outcome);
  tally_["channels released"] += outcome == pb::OK;
}

Task<> Clients::redrive() {
  const QueuePtr dead = broker().catalog().find("dead");
  if (!dead) co_return;
  if (!has_tenants(broker().catalog()) || one_in(3)) co_return co_await redrive_batch(dead);
  if (one_in(2)) co_return co_await redrive_one(dead);
  co_await redrive_tenant(dead);
}

Task<> Clients::redrive_batch(QueuePtr dead) {
  const std::vector<Picked> picked = co_await pick(dead, pb::Peek::READY, 4);
  if (picked.empty()) co_return;
  pb::Redrive request;
  for (const Picked& one : picked) {
    ledger_.may_be_redriven(one.token);
    pb::Redrive::Entry& entry = *request.add_entries();
    entry.set_sequence(one.place.sequence);
    entry.set_queue_name("flaky");
  }
  const std::vector<Outcome> outcomes = co_await broker().redrive(dead, picked.front().place.partition, request);
  tally_["messages redriven"] += std::ranges::count(outcomes, pb::OK);
}

// Whatever has the new id must be this message.
Task<> Clients::redrive_one(QueuePtr dead) {
  const std::vector<Picked> picked = co_await pick(dead, pb::Peek::READY, 1);
  if (picked.empty()) co_return;
  ledger_.may_be_redriven(picked.front().token);
  const QueuePtr flaky = broker().catalog().find("flaky");
  const Redriven redriven = co_await broker().redrive_message(dead, picked.front().place, flaky->name());
  if (redriven.new_id == 0) co_return;
  pb::Peek peek;
  peek.add_sequences(sequence_of(redriven.new_id));
  peek.set_limit(1);
  for (std::uint32_t partition = 0; partition < flaky->partitions(); ++partition) {
    const Peeked there = co_await broker().peek(flaky, partition, peek);
    if (there.messages.empty() || there.messages.front().id != redriven.new_id) continue;
    if (there.messages.front().body.text() != picked.front().message.body.text()) ledger_.violate("a new id is wrong");
    ++tally_["messages found under their new id"];
  }
}

Task<> Clients::redrive_tenant(QueuePtr dead) {
  pb::MoveTask task;
  task.set_source(dead->id());
  task.set_destination("flaky");
  *task.mutable_selector() = parse_selector(std::string(Ledger::redriven_tenant) + "*");
  task.set_started_at(to_millis(Loop::current().now()));
  task.set_to_move(3);
  RedrivePass pass(broker(), task);
  while (pass.task().status() == pb::MoveTask::RUNNING) co_await pass.step(Loop::current().now());
  tally_["messages redriven by channel"] += pass.task().moved();
}

}  // namespace sluice
