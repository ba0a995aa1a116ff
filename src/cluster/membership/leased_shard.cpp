#include "cluster/membership/leased_shard.h"

#include "async/await.h"

namespace sluice::cluster {
namespace {

constexpr Millis lease_check_interval{5};

template <class T>
T take_first(std::deque<T>& queue) {
  T first = std::move(queue.front());
  queue.pop_front();
  return first;
}

}  // namespace

LeasedShard::LeasedShard(ShardId id, ShardHost& host, const Platform& platform, std::unique_ptr<Log> log,
                         const Lease& lease, Millis patience)
    : id_(id),
      shard_(id, host, platform, std::move(log)),
      loop_(shard_.loop()),
      lease_(lease),
      member_(lease.node()),
      patience_(patience) {}

Task<> LeasedShard::start() {
  co_await shard_.start();
  co_await enter(Stage::serving);
}

void LeasedShard::submit(pb::Command command, ReplyHandler handler) {
  loop_.post([self = shared_from_this(), command = std::move(command), handler = std::move(handler)]() mutable {
    self->admit(std::move(command), std::move(handler));
  });
}

Task<> LeasedShard::stop() {
  co_await enter(Stage::stopping);
  co_await shard_.drain();
  co_await shard_.stop();
  Pending<std::monostate> released;
  loop_.post([this, resolve = released.resolver()] {
    when_none_held_ = [resolve] { resolve({}); };
    release_held();
  });
  co_await released;
}

Task<> LeasedShard::enter(Stage stage) {
  Job change = [this, stage] {
    stage_ = stage;
    release_held();
  };
  co_await run_on(loop_, std::move(change));
}

bool LeasedShard::worth_holding(Instant since) const {
  const Instant now = loop_.now();
  return lease_.owns_as(member_, now) && now < since + patience_;
}

void LeasedShard::admit(pb::Command command, ReplyHandler handler) {
  if (stage_ == Stage::stopping) return handler(reply_unstarted(std::move(command)));
  // These tell a client nothing.
  if (command.has_withdraw() || command.has_refresh())
    return shard_.submit_here(std::move(command), std::move(handler));
  if (stage_ == Stage::serving && sends_.empty() && may_answer()) return run(std::move(command), std::move(handler));
  if (!command.has_send()) return handler(reply_unstarted(std::move(command)));
  sends_.push_back({std::move(command), std::move(handler), loop_.now()});
  release_held();
}

void LeasedShard::run(pb::Command command, ReplyHandler handler) {
  AnswerRoom* room = handler.room();
  auto checked = [this, partition = command.partition(), handler = std::move(handler)](pb::Reply reply) mutable {
    if (reply.outcome() == pb::UNAVAILABLE || may_answer()) return handler(std::move(reply));
    replies_.push_back({std::move(reply), partition, std::move(handler), loop_.now()});
    release_held_soon();
  };
  shard_.submit_here(std::move(command), ReplyHandler(std::move(checked), room));
}

// A renewal proves that this node was a member all along, so what it held was true.
void LeasedShard::release_held() {
  while (!replies_.empty()) {
    const bool renewed = may_answer();
    if (!renewed && worth_holding(replies_.front().since)) break;
    HeldReply held = take_first(replies_);
    renewed ? held.handler(std::move(held.reply)) : refuse(std::move(held));
  }
  while (!sends_.empty()) {
    const bool open = stage_ == Stage::serving && may_answer();
    if (!open && stage_ != Stage::stopping && worth_holding(sends_.front().since)) break;
    HeldSend held = take_first(sends_);
    open ? run(std::move(held.command), std::move(held.handler))
         : held.handler(reply_unstarted(std::move(held.command)));
  }
  if (!replies_.empty() || !sends_.empty()) return release_held_soon();
  loop_.cancel(std::exchange(timer_, {never, 0}));
  if (when_none_held_) std::exchange(when_none_held_, nullptr)();
}

void LeasedShard::release_held_soon() {
  if (timer_.first != never) return;
  timer_ = loop_.run_at(loop_.now() + lease_check_interval, [self = shared_from_this()] {
    self->timer_.first = never;
    self->release_held();
  });
}

// The log refuses the undoing if the shard has been taken, and a shard that has stopped hands it back.
void LeasedShard::refuse(HeldReply held) {
  if (std::optional<pb::Command> give_back = give_back_of(id_, held.partition, held.reply))
    shard_.submit_here(std::move(*give_back), [](const pb::Reply&) {});
  held.handler(reply_with(pb::UNAVAILABLE));
}

}  // namespace sluice::cluster
