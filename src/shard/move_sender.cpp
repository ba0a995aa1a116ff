#include "shard/move_sender.h"

#include <algorithm>

#include <fmt/format.h>

#include "async/await.h"
#include "model/refusal.h"
#include "shard/move_load.h"
#include "shard/shard_clock.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

constexpr std::size_t trips_max = 3;
constexpr Millis pause_before_retry{100};
constexpr Millis pause_without_bodies{1000};
constexpr Millis pause_without_key{2000};
constexpr Millis arrival_wait_max{2000};

}  // namespace

void MoveSender::poke() {
  const Moves& moves = engine_.state().moves;
  if (moves.leaving_count() == 0) return;
  for (const auto& [target, stream] : moves.outbound()) {
    if (!stream.unsettled.empty() && underway_.insert(target).second)
      spawn(deliver(session_.shared_from_this(), target));
  }
}

// A load that has been submitted.
struct MoveSender::Trip {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  Pending<pb::Reply> reply;
};

// Deliveries come in numbers, so their next load is packed and sent while the target writes the one before.
Task<> MoveSender::deliver(std::shared_ptr<SessionScope> alive, ShardId target) {
  const Moves::Outbound& stream = engine_.state().moves.outbound().at(target);
  std::list<Trip> trips;
  for (bool failed = false; !trips.empty() || (!alive->ended() && !stream.unsettled.empty());) {
    if (trips.empty() && std::exchange(failed, false)) {
      co_await alive->pause(pause_before_retry);
    } else if (trips.empty() || (!failed && !alive->ended() && trips.size() < trips_max && stream.deliveries != 0 &&
                                 trips.back().last < stream.last_started)) {
      const bool sent = co_await send_next(target, trips);
      failed = !sent;
    } else {
      Pending<pb::Reply>& oldest = trips.front().reply;
      const pb::Reply reply = co_await oldest;
      const bool answered =
          !alive->ended() && reply.outcome() == pb::OK && stream.unsettled.begin()->first == trips.front().first;
      trips.pop_front();
      failed |= !answered;
      if (answered) settle_all(target, reply);
    }
  }
  underway_.erase(target);
}

void MoveSender::settle_all(ShardId target, const pb::Reply& reply) {
  session_.run([&] {
    for (const pb::Result& result : reply.results()) settle(target, result);
    engine_.advance(engine_.now());  // The next deliveries then share a frame with the ends of these.
  });
  while (!waiters_.empty() && arrived(waiters_.front())) release(waiters_.begin());
}

void MoveSender::settle(ShardId target, const pb::Result& answer) {
  const std::uint64_t number = engine_.state().moves.outbound().at(target).unsettled.begin()->first;
  if (const auto followed = followed_.extract({target, number})) {
    followed.mapped()->set_outcome(answer.outcome());
    // A target that is asked again no longer knows which sequence it gave.
    if (answer.sequence() != 0) followed.mapped()->set_moved_as(message_id(target, answer.sequence()));
  }
  engine_.settle_move(target, answer);
}

std::shared_ptr<const pb::Result> MoveSender::follow(MoveNumber move) {
  return followed_[move] = std::make_shared<pb::Result>();
}

// Returns whether it added a trip.
Task<bool> MoveSender::send_next(ShardId target, std::list<Trip>& trips) {
  pb::Command command;
  command.set_shard(target);
  pb::Import& import = *command.mutable_import();
  import.set_source_shard(session_.shard());
  if (!trips.empty()) import.set_settled_below(engine_.state().moves.outbound().at(target).unsettled.begin()->first);
  MoveLoad load(engine_.state(), target, trips.empty() ? 0 : trips.back().last);

  // This also waits until the moves, and the settling of earlier ones, are durable here.
  Pending<pb::Reply> reading;
  reply_(pb::Command::default_instance(), load.take_places(), reading.resolver());
  const pb::Reply read = co_await reading;
  if (read.outcome() != pb::OK) {
    co_await session_.pause(pause_without_bodies);
    co_return false;
  }
  try {
    co_await load.pack(import, read, session_, host_, outreach_);
  } catch (const Refusal&) {
    co_return false;
  }
  if (import.entries().empty()) {
    log_error(fmt::format("Moves from shard {} to shard {} wait for a master key that this server lacks",
                          session_.shard(), target));
    co_await session_.pause(pause_without_key);
    co_return false;
  }
  shift_times(import, -session_.clock_lead());
  Trip& trip = trips.emplace_back();
  trip.first = import.entries(0).number();
  trip.last = import.entries().rbegin()->number();
  host_.submit(std::move(command), trip.reply.resolver());
  co_return true;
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
