#include "cluster/membership/owned_shards.h"

#include <fmt/format.h>

#include "async/await.h"
#include "telemetry/log.h"

namespace sluice::cluster {
namespace {

constexpr ShardId shard_with_move_tasks = 0;
constexpr Millis pause_after_failed_takeover{1000};

// The refreshes whose replies are yet to come. It belongs to the loop that waits for them.
struct Refreshing {
  std::size_t unanswered = 0;
  Cancellation answered;
};

}  // namespace

OwnedShards::OwnedShards(ShardHost& host, const Platform& platform, SharedStore& store, const Lease& lease,
                         Timing timing, MoveTasks& move_tasks, std::function<void(NodeId)> on_change)
    : host_(host),
      platform_(platform),
      store_(store),
      lease_(lease),
      timing_(timing),
      move_tasks_(move_tasks),
      on_change_(std::move(on_change)) {}

// The command is posted under the lock, so that none reaches a shard after it has stopped.
void OwnedShards::submit(pb::Command command, ReplyHandler handler) {
  Slot& slot = slots_[command.shard() % shards_max];
  std::unique_lock lock(slot.mutex);
  if (slot.running) return slot.running->submit(std::move(command), std::move(handler));
  lock.unlock();
  handler(reply_unstarted(std::move(command)));
}

// A shard acts on a refresh at once, and only its reply waits for a commit. So once each loop has had a turn, every
// shard has acted, even one whose writes have stalled.
Task<> OwnedShards::refresh(std::vector<pb::Command> refreshes) {
  if (refreshes.empty()) co_return;
  const auto refreshing = std::make_shared<Refreshing>();
  refreshing->unanswered = refreshes.size();
  for (pb::Command& command : refreshes) {
    submit(std::move(command), [refreshing, &loop = Loop::current()](const pb::Reply&) {
      loop.post([refreshing] {
        if (--refreshing->unanswered == 0) refreshing->answered.cancel(Cancellation::Reason::stopping);
      });
    });
  }
  co_await sleep_for(timing_.heartbeat(), refreshing->answered);
  if (refreshing->answered.cancelled()) co_return;
  for (Loop* loop : platform_.loops) {
    Job take_a_turn = [] {};
    co_await run_on(*loop, std::move(take_a_turn));
  }
}

bool OwnedShards::runs(ShardId shard) const {
  const std::lock_guard lock(slots_.at(shard).mutex);
  return slots_[shard].running != nullptr;
}

// Ignores a view from before the last hand-over, which would make this node take the shard straight back.
void OwnedShards::take(ShardId shard, Instant view_asked_at) {
  if (ended_at_.at(shard) <= view_asked_at && ownerships_.try_emplace(shard).second) spawn(hold(shard));
}

void OwnedShards::give_up(ShardId shard, NodeId next_owner) {
  const auto ownership = ownerships_.find(shard);
  if (ownership == ownerships_.end()) return;
  ownership->second.next_owner = next_owner;
  ownership->second.ending.cancel(Cancellation::Reason::stopping);
}

void OwnedShards::give_up_all() {
  for (const auto& [shard, ownership] : ownerships_) give_up(shard, 0);
}

Instant OwnedShards::serving_since(ShardId shard) const {
  const auto ownership = ownerships_.find(shard);
  return ownership == ownerships_.end() ? never : ownership->second.serving_since;
}

std::vector<std::uint64_t> OwnedShards::last_frames() const {
  std::vector<std::uint64_t> frames(shards_max);
  for (const auto& [shard, ownership] : ownerships_) {
    if (!ownership.ending.cancelled()) frames[shard] = ownership.log->last_frame();
  }
  return frames;
}

Task<> OwnedShards::hold(ShardId shard) {
  Ownership& ownership = ownerships_.at(shard);
  std::unique_ptr<OwnedLog> opened = store_.open_log_for(lease_.node(), fmt::format("shard-{}", shard));
  OwnedLog& log = *opened;
  ownership.log = &log;
  const auto running =
      std::make_shared<LeasedShard>(shard, host_, platform_, std::move(opened), lease_, timing_.owner_wait());
  set_slot(shard, running);
  bool failed = false;
  try {
    co_await serve(shard, *running, log);
  } catch (const Fenced&) {
    log_info(fmt::format("Another node took shard {} first", shard));
  } catch (const StoreError& error) {
    log_error(fmt::format("Shard {} cannot be taken or handed over yet: {}", shard, error.what()));
    failed = true;
  }
  set_slot(shard, nullptr);
  co_await running->stop();
  if (failed) co_await sleep_for(pause_after_failed_takeover, ownership.ending);
  const NodeId next_owner = ownership.next_owner;
  ownerships_.erase(shard);
  ended_at_[shard] = Loop::current().now();
  on_change_(next_owner);
}

Task<> OwnedShards::serve(ShardId shard, LeasedShard& running, OwnedLog& log) {
  Ownership& ownership = ownerships_.at(shard);
  const Loop& loop = Loop::current();
  co_await running.start();
  ownership.serving_since = loop.now();
  log_info(fmt::format("Serving shard {}", shard));
  on_change_(0);
  if (shard == shard_with_move_tasks && !ownership.ending.cancelled()) move_tasks_.resume();

  while (!ownership.ending.cancelled()) co_await sleep_for(std::chrono::hours{1}, ownership.ending);

  // Move tasks normally stop first, since a task's last step may need this shard. Without the lease that step would
  // stall, so the shard stops first and its parked polls do not wait.
  const bool orderly = lease_.owns_as(running.member(), loop.now());
  if (shard == shard_with_move_tasks && orderly) co_await move_tasks_.stop();
  set_slot(shard, nullptr);
  co_await running.stop();
  if (shard == shard_with_move_tasks && !orderly) co_await move_tasks_.stop();
  if (!orderly) co_return;
  Job release = [&log] { log.give_up(); };
  co_await run_on(*platform_.writers, std::move(release));
  log_info(fmt::format("Handed shard {} over", shard));
}

void OwnedShards::set_slot(ShardId shard, std::shared_ptr<LeasedShard> running) {
  const std::lock_guard lock(slots_.at(shard).mutex);
  slots_[shard].running.swap(running);
}

}  // namespace sluice::cluster
