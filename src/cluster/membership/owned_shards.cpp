#include "cluster/holdings.h"

#include <fmt/format.h>

#include "base/await.h"
#include "base/log.h"
#include "broker/tenure.h"

namespace sluice::cluster {
namespace {

constexpr ShardId shard_with_move_tasks = 0;
constexpr Millis pause_after_failed_takeover{1000};

}  // namespace

struct Holdings::Running {
  Running(ShardId id, Backend& backend, const Platform& platform, std::unique_ptr<Log> log, NodeId node)
      : shard(id, backend, platform, std::move(log)), member(node) {}

  Shard shard;
  const NodeId member;
};

Holdings::Holdings(Backend& backend, const Platform& platform, postgres::PostgresStore& store, const Lease& lease,
                   MoveTasks& move_tasks, std::function<void(NodeId)> on_change)
    : backend_(backend),
      platform_(platform),
      store_(store),
      lease_(lease),
      move_tasks_(move_tasks),
      on_change_(std::move(on_change)) {}

// The command is posted under the lock, so none reaches a shard after its door has closed.
void Holdings::submit(pb::Command command, ReplyHandler handler) {
  const Loop& clock = *platform_.loops.front();
  Door& door = doors_[command.shard() % shards_max];
  std::unique_lock lock(door.mutex);
  const bool admitted = door.running && (command.has_withdraw() || command.has_refresh() ||
                                         lease_.holds_for(door.running->member, clock.now()));
  if (!admitted) {
    lock.unlock();
    return handler(reply_unstarted(std::move(command)));
  }
  door.running->shard.submit(std::move(command), [this, &clock, running = door.running,
                                                  handler = std::move(handler)](pb::Reply reply) mutable {
    const bool owned = reply.has_unstarted() || lease_.holds_for(running->member, clock.now());
    handler(owned ? std::move(reply) : reply_with(pb::UNAVAILABLE));
  });
}

bool Holdings::runs(ShardId shard) const {
  const std::lock_guard lock(doors_.at(shard).mutex);
  return doors_[shard].running != nullptr;
}

// A view from before the last hand-over would have the shard taken straight back.
void Holdings::take(ShardId shard, Instant view_asked_at) {
  if (ended_at_.at(shard) <= view_asked_at && spells_.try_emplace(shard).second) spawn(hold(shard));
}

void Holdings::give_up(ShardId shard, NodeId heir) {
  const auto spell = spells_.find(shard);
  if (spell == spells_.end()) return;
  spell->second.heir = heir;
  spell->second.ending.cancel(Cancellation::Reason::stopping);
}

void Holdings::give_up_all() {
  for (const auto& [shard, spell] : spells_) give_up(shard, 0);
}

Instant Holdings::serving_since(ShardId shard) const {
  const auto spell = spells_.find(shard);
  return spell == spells_.end() ? never : spell->second.serving_since;
}

Task<> Holdings::hold(ShardId shard) {
  Spell& spell = spells_.at(shard);
  std::unique_ptr<postgres::PostgresLog> opened = store_.open_log_for(lease_.node(), fmt::format("shard-{}", shard));
  postgres::PostgresLog& log = *opened;
  const auto running = std::make_shared<Running>(shard, backend_, platform_, std::move(opened), lease_.node());
  set_door(shard, running);
  bool failed = false;
  try {
    co_await serve(shard, *running, log);
  } catch (const postgres::Fenced&) {
    log_info(fmt::format("Another node took shard {} first", shard));
  } catch (const StoreError& error) {
    log_error(fmt::format("Shard {} cannot be taken or handed over yet: {}", shard, error.what()));
    failed = true;
  }
  set_door(shard, nullptr);
  co_await running->shard.stop();
  if (failed) co_await sleep_for(pause_after_failed_takeover, spell.ending);
  const NodeId heir = spell.heir;
  spells_.erase(shard);
  ended_at_[shard] = Loop::current().now();
  on_change_(heir);
}

Task<> Holdings::serve(ShardId shard, Running& running, postgres::PostgresLog& log) {
  Spell& spell = spells_.at(shard);
  const Loop& loop = Loop::current();
  co_await running.shard.start();
  spell.serving_since = loop.now();
  log_info(fmt::format("Serving shard {}", shard));
  on_change_(0);
  if (shard == shard_with_move_tasks && !spell.ending.cancelled()) move_tasks_.resume();

  while (!spell.ending.cancelled()) co_await sleep_for(std::chrono::hours{1}, spell.ending);

  // A task's last step may need this shard. Without the lease it cannot have it, and the polls must not wait for that.
  const bool orderly = lease_.holds_for(running.member, loop.now());
  if (shard == shard_with_move_tasks && orderly) co_await move_tasks_.stop();
  set_door(shard, nullptr);
  co_await running.shard.drain();
  co_await running.shard.stop();
  if (shard == shard_with_move_tasks && !orderly) co_await move_tasks_.stop();
  if (!orderly) co_return;
  Job release = [&log] { log.give_up(); };
  co_await run_on(*platform_.writers, std::move(release));
  log_info(fmt::format("Handed shard {} over", shard));
}

void Holdings::set_door(ShardId shard, std::shared_ptr<Running> running) {
  const std::lock_guard lock(doors_.at(shard).mutex);
  doors_[shard].running.swap(running);
}

}  // namespace sluice::cluster
