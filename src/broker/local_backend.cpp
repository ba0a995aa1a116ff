#include "broker/local_backend.h"

#include <fmt/format.h>

#include "async/await.h"
#include "async/back_off.h"
#include "telemetry/log.h"

namespace sluice {

LocalBackend::LocalBackend(Platform platform)
    : platform_(std::move(platform)),
      draws_(platform_.seed),
      writer_(platform_.store->open_log("catalog"), *platform_.writers, platform_.memory->catalog, draws_.next(),
              std::bind_front(send_refreshes, Submit(std::bind_front(&LocalBackend::submit, this)))) {}

Task<> LocalBackend::open() {
  if (writer_.in_doubt()) co_await writer_.catch_up();
  refuse_unfinished_restore(catalog());
}

Task<> LocalBackend::start(std::uint32_t shard_count) {
  co_await open();
  Job raise = [this] {
    const FormatLevel before = platform_.store->raise_format_level(newest_format_level);
    if (before < newest_format_level)
      log_info(fmt::format("Raised the data from format level {} to {}. Older releases can no longer open it", before,
                           newest_format_level));
  };
  co_await run_on(*platform_.writers, std::move(raise));
  CatalogEditor provision = [shard_count](CatalogEdit& edit) { edit.provision(shard_count); };
  co_await writer_.change(std::move(provision));

  for (ShardId id = 0; id < catalog().shard_count(); ++id) {
    shards_.push_back(
        std::make_unique<Shard>(id, *this, platform_, platform_.store->open_log(fmt::format("shard-{}", id))));
  }
  std::vector<Task<>> starts;
  starts.reserve(shards_.size());
  for (const auto& shard : shards_) starts.push_back(shard->start());
  co_await when_all(std::move(starts));
}

Task<> LocalBackend::stop() {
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

Task<> LocalBackend::change_catalog(CatalogEditor edit) {
  try {
    co_await writer_.change(std::move(edit));
  } catch (const StoreError& error) {
    platform_.loops.front()->post([this] {
      if (!stopping_.cancelled() && !std::exchange(settling_, true)) spawn(settle_catalog());
    });
    refuse_change(error);
  }
}

void LocalBackend::submit(pb::Command command, ReplyHandler handler) {
  Shard& shard = *shards_.at(command.shard());
  shard.submit(std::move(command), std::move(handler));
}

// Rereads the log after a failed commit. The change may be there, and would otherwise appear only at a later restart.
Task<> LocalBackend::settle_catalog() {
  for (BackOff back_off; !stopping_.cancelled();) {
    try {
      if (writer_.in_doubt()) co_await writer_.catch_up();
      break;
    } catch (const StoreError& error) {
      log_error(fmt::format("The catalog cannot recover yet: {}", error.what()));
    }
    co_await sleep_for(back_off.next(), stopping_);
  }
  settling_ = false;
  if (on_settled_) std::exchange(on_settled_, nullptr)();
}

}  // namespace sluice
