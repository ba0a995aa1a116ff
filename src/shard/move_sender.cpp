#include "shard/move_sender.h"

#include <algorithm>

#include <fmt/format.h>

#include "async/await.h"
#include "catalog/keyring.h"
#include "model/refusal.h"
#include "schema/serialize.h"
#include "schema/stored/body.pb.h"
#include "shard/shard_clock.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

constexpr std::size_t load_messages_max = 256;
constexpr std::size_t load_bytes_max = 2 << 20;
constexpr Millis pause_before_retry{100};
constexpr Millis pause_without_bodies{1000};
constexpr Millis pause_without_key{2000};
constexpr Millis arrival_wait_max{2000};

// A dead letter keeps its origin and receive count. A redriven message loses both.
void pack(pb::Import::Entry& entry, const OutgoingMove& leaving, pb::Body& body, const SessionScope& session,
          const Queue* source) {
  entry.set_number(leaving.move.number());
  entry.set_partition(leaving.move.target_partition());
  entry.set_channel(leaving.channel);
  entry.set_size(leaving.message.size);

  if (leaving.move.dead_letter()) {
    if (!body.has_origin()) {
      body.mutable_origin()->set_message_id(message_id(session.shard(), leaving.sequence));
      body.mutable_origin()->set_sent_at(to_millis(leaving.message.retained_from - session.clock_lead()));
    }
    body.mutable_origin()->set_dead_lettered_at(to_millis(session.loop().now()));
    body.mutable_origin()->set_receives(leaving.message.receives_here);
    if (!body.deduplication_id().empty()) body.set_deduplicated_as(body.origin().message_id());
    if (source) body.mutable_origin()->set_queue_name(source->name());
    if (!source || !source->settings().fifo()) entry.set_retained_from(to_millis(leaving.message.retained_from));
    entry.set_receives(leaving.message.receives);
    entry.set_first_received_at(to_millis(leaving.message.first_received_at));
  } else {
    body.clear_origin();
  }
}

// Encrypts each body with the key of its target queue, so that it stays readable after the source queue is deleted.
Task<> seal_for_targets(ShardHost& host, std::vector<pb::Import::Entry*> entries) {
  for (pb::Import::Entry* entry : entries) {
    QueuePtr target = host.catalog().find(queue_of(entry->partition()));
    if (!target) continue;
    const QueueKeyPtr key = co_await host.keyring().key_for(std::move(target));
    entry->set_body(key->seal_body(entry->body()));
  }
}

}  // namespace

void MoveSender::poke() {
  const Moves& moves = engine_.state().moves;
  if (moves.leaving_count() == 0) return;
  for (const auto& [target, stream] : moves.outbound()) {
    if (!stream.unsettled.empty() && underway_.insert(target).second)
      spawn(deliver(session_.shared_from_this(), target));
  }
}

Task<> MoveSender::deliver(std::shared_ptr<SessionScope> alive, ShardId target) {
  while (!alive->ended() && !engine_.state().moves.outbound().at(target).unsettled.empty()) {
    const pb::Reply reply = co_await carry_next(target);
    if (reply.outcome() != pb::OK) {
      co_await alive->pause(pause_before_retry);
      continue;
    }
    alive->run([&] {
      for (const pb::Result& result : reply.results()) settle(target, result);
    });
    while (!waiters_.empty() && arrived(waiters_.front())) release(waiters_.begin());
  }
  underway_.erase(target);
}

void MoveSender::settle(ShardId target, const pb::Result& answer) {
  const std::uint64_t number = engine_.state().moves.outbound().at(target).unsettled.begin()->first;
  if (const auto followed = followed_.extract({target, number})) {
    followed.mapped()->set_outcome(answer.outcome());
    // A target that is asked again no longer knows which sequence it gave.
    if (answer.sequence() != 0) followed.mapped()->set_moved_as(message_id(target, answer.sequence()));
  }
  engine_.settle_move(target, answer.outcome() != pb::OK);
}

std::shared_ptr<const pb::Result> MoveSender::follow(MoveNumber move) {
  return followed_[move] = std::make_shared<pb::Result>();
}

Task<pb::Reply> MoveSender::carry_next(ShardId target) {
  std::vector<OutgoingMove> load;
  Answer bodies;
  std::size_t bytes = 0;
  for (const auto& [number, leaving] : engine_.state().moves.outbound().at(target).unsettled) {
    if (load.size() == load_messages_max || bytes >= load_bytes_max) break;
    load.push_back(leaving);
    bodies.reply.add_messages()->set_sequence(leaving.sequence);
    bodies.bodies.push_back(leaving.message.body);
    bytes += leaving.message.body.bytes;
  }

  // This also waits until the moves, and the settling of earlier ones, are durable here.
  Pending<pb::Reply> reading;
  reply_(pb::Command::default_instance(), std::move(bodies), reading.resolver());
  pb::Reply read = co_await reading;
  if (read.outcome() != pb::OK) {
    co_await session_.pause(pause_without_bodies);
    co_return read;
  }

  pb::Command command;
  command.set_shard(target);
  pb::Import& import = *command.mutable_import();
  import.set_source_shard(session_.shard());
  Keyring& keyring = host_.keyring();
  std::vector<pb::Import::Entry*> unsealed;
  for (const OutgoingMove& leaving : load) {
    const QueuePtr source = host_.catalog().find(queue_of(leaving.partition));
    const std::string& stored = read.messages(import.entries_size()).body();
    // A body that is damaged, or whose key is lost, goes on as it is. One that a master key could still open waits,
    // since its id and origin go inside it. The second read is for master keys that were reloaded just now.
    pb::Body body;
    bool intact = keyring.read_body(stored, body);
    if (!intact && keyring.lacks_master_key_for(stored)) break;
    intact = intact || keyring.read_body(stored, body);
    pb::Import::Entry& entry = *import.add_entries();
    pack(entry, leaving, body, session_, source.get());
    // A deleted queue's key expires, early if the clock leaps. No receive could ever open such a body, so it goes on
    // empty, and is removed as damaged.
    if (intact || source) entry.set_body(intact ? serialize(body) : stored);
    if (intact && keyring.enabled()) unsealed.push_back(&entry);
  }
  if (import.entries().empty()) {
    log_error(fmt::format("Moves from shard {} to shard {} wait for a master key that this server lacks",
                          session_.shard(), target));
    co_await session_.pause(pause_without_key);
    co_return reply_with(pb::UNAVAILABLE);
  }
  try {
    co_await seal_for_targets(host_, std::move(unsealed));
  } catch (const Refusal& refusal) {
    read.set_outcome(refusal.outcome());
    co_return read;
  }
  shift_times(import, -session_.clock_lead());
  co_return co_await ask(host_, std::move(command));
}

void MoveSender::after_arrival(Job job) {
  const auto waiter = waiters_.emplace(waiters_.end());
  for (const auto& [target, stream] : engine_.state().moves.outbound()) {
    waiter->through[target] = stream.last_started;
  }
  waiter->job = std::move(job);
  waiter->timer = session_.loop().run_at(session_.loop().now() + arrival_wait_max, [this, waiter] { release(waiter); });
  if (session_.ended() || arrived(*waiter)) release(waiter);
}

void MoveSender::release_waiters() {
  while (!waiters_.empty()) release(waiters_.begin());
}

bool MoveSender::arrived(const Waiter& waiter) const {
  return std::all_of(waiter.through.begin(), waiter.through.end(), [&](const auto& awaited) {
    const auto& unsettled = engine_.state().moves.outbound().at(awaited.first).unsettled;
    return unsettled.empty() || unsettled.begin()->first > awaited.second;
  });
}

void MoveSender::release(std::list<Waiter>::iterator waiter) {
  session_.loop().cancel(waiter->timer);
  Job job = std::move(waiter->job);
  waiters_.erase(waiter);
  job();
}

}  // namespace sluice
