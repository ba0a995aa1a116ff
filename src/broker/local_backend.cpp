#include "broker/node.h"

#include <map>

#include <fmt/format.h>

#include "base/await.h"
#include "base/log.h"
#include "broker/back_off.h"
#include "broker/refusal.h"
#include "broker/tenure.h"

namespace sluice {
namespace {

// A shard that is not serving reads the catalog afresh when it is again, so the outcome does not matter.
Task<> tell(Backend& backend, pb::Command command) { co_await ask(backend, std::move(command)); }

Task<> tell_all(Backend& backend, std::vector<pb::Command> commands) {
  std::vector<Task<>> calls;
  calls.reserve(commands.size());
  for (pb::Command& command : commands) calls.push_back(tell(backend, std::move(command)));
  co_await when_all(std::move(calls));
}

}  // namespace

Node::Node(Platform platform)
    : platform_(std::move(platform)),
      draws_(platform_.seed),
      catalog_log_(catalog_, platform_.store->open_log("catalog"), draw()) {}

Task<> Node::start(std::uint32_t shard_count) {
  co_await recover_catalog();
  refuse_unfinished_restore(catalog_);
  CatalogEdit edit(catalog_, Loop::current().now());
  edit.provision(shard_count);
  if (!edit.empty()) co_await commit(edit.change());

  for (ShardId id = 0; id < catalog_.shard_count(); ++id) {
    shards_.push_back(
        std::make_unique<Shard>(id, *this, platform_, platform_.store->open_log(fmt::format("shard-{}", id))));
  }
  std::vector<Task<>> starts;
  starts.reserve(shards_.size());
  for (const auto& shard : shards_) starts.push_back(shard->start());
  co_await when_all(std::move(starts));
}

Task<> Node::stop() {
  Pending<std::monostate> settled;
  platform_.loops.front()->post([this, resolve = settled.resolver()] {
    stopping_.cancel(Cancellation::Reason::stopping);
    if (!settling_) return resolve({});
    on_settled_ = [resolve] { resolve({}); };
  });
  co_await settled;

  std::vector<Task<>> stops;
  stops.reserve(shards_.size());
  for (const auto& shard : shards_) stops.push_back(shard->stop());
  co_await when_all(std::move(stops));
}

Task<> Node::change_catalog(std::function<void(CatalogEdit&)> edit) {
  std::vector<pb::Command> refreshes;
  try {
    const AsyncMutex::Guard alone = co_await editing_.lock();
    if (catalog_log_.needs_recovery()) co_await recover_catalog();
    CatalogEdit steps(catalog_, Loop::current().now());
    edit(steps);
    if (steps.empty()) co_return;
    refreshes_in_doubt_ = refreshes_for(steps.change(), catalog_);
    co_await commit(steps.change());
    refreshes = std::exchange(refreshes_in_doubt_, {});
  } catch (const StoreError& error) {
    log_error(fmt::format("The catalog could not be written: {}", error.what()));
    platform_.loops.front()->post([this] {
      if (!stopping_.cancelled() && !std::exchange(settling_, true)) spawn(settle_catalog());
    });
    throw Refusal(dynamic_cast<const StoreFull*>(&error) ? pb::STORE_FULL : pb::UNAVAILABLE);
  }
  co_await tell_all(*this, std::move(refreshes));
}

void Node::submit(pb::Command command, ReplyHandler handler) {
  Shard& shard = *shards_.at(command.shard());
  shard.submit(std::move(command), std::move(handler));
}

// SplitMix64: a counter put through a bijection, so no number comes twice.
std::uint64_t Node::draw() {
  std::uint64_t value = draws_.fetch_add(0x9e3779b97f4a7c15, std::memory_order_relaxed);
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

Task<> Node::commit(const pb::CatalogChange& change) {
  Job write = [this, &change, now = Loop::current().now()] { catalog_log_.commit(change, now); };
  co_await run_on(*platform_.writers, std::move(write));
}

Task<> Node::recover_catalog() {
  Job read = [this, now = Loop::current().now()] { catalog_log_.recover(now); };
  co_await run_on(*platform_.writers, std::move(read));
  std::vector<pb::Command> refreshes = std::exchange(refreshes_in_doubt_, {});
  co_await tell_all(*this, std::move(refreshes));
}

// A change whose commit failed may be in the log all the same. Left alone, it would take effect at some later restart.
Task<> Node::settle_catalog() {
  for (BackOff back_off; !stopping_.cancelled();) {
    try {
      const AsyncMutex::Guard alone = co_await editing_.lock();
      if (catalog_log_.needs_recovery()) co_await recover_catalog();
      break;
    } catch (const StoreError& error) {
      log_error(fmt::format("The catalog cannot recover yet: {}", error.what()));
    }
    co_await sleep_for(back_off.next(), stopping_);
  }
  settling_ = false;
  if (on_settled_) std::exchange(on_settled_, nullptr)();
}

std::vector<pb::Command> refreshes_for(const pb::CatalogChange& change, const Catalog& before) {
  std::map<QueueId, pb::Refresh> by_queue;
  for (const pb::QueueDefinition& queue : change.queues()) by_queue[queue.id()];
  for (const QueueId id : change.deleted_queues()) by_queue[id];
  for (const pb::RuleChange& rule : change.rules()) *by_queue[rule.queue()].add_rules() = rule.selector();

  std::vector<pb::Command> commands;
  for (const auto& [id, refresh] : by_queue) {
    const QueuePtr queue = before.find(id);  // A new queue's partitions read the catalog at their first use.
    for (std::uint32_t index = 0; queue && index < queue->partitions(); ++index) {
      *commands.emplace_back(command_for(*queue, index)).mutable_refresh() = refresh;
    }
  }
  return commands;
}

}  // namespace sluice
