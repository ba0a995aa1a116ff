#include "catalog/catalog_writer.h"

#include <fmt/format.h>

#include "async/await.h"
#include "model/refusal.h"
#include "telemetry/log.h"

namespace sluice {

Task<> CatalogWriter::catch_up() {
  const AsyncMutex::Guard alone = co_await using_log_.lock();
  co_await read_news();
}

Task<std::uint64_t> CatalogWriter::change(CatalogEditor edit) {
  AsyncMutex::Guard in_turn = co_await editing_.lock();
  for (;;) {
    AsyncMutex::Guard alone = co_await using_log_.lock();
    if (log_.in_doubt()) co_await read_news();
    CatalogEdit steps(catalog_, Loop::current().now());
    edit(steps);
    Refreshes refreshes;
    // An empty edit has still read the catalog, and its caller acts on that, so confirm that the copy is current.
    Job write = [&] {
      if (steps.empty()) return log_.confirm();
      refreshes = log_.commit(steps.change(), steps.now());
    };
    try {
      co_await run_on(blocking_, std::move(write));
    } catch (const Fenced&) {
      continue;
    }
    const std::uint64_t version = version_ = log_.version();
    // Unlocked first, so that a slow shard holds up only the changes that concern it.
    alone.reset();
    in_turn.reset();
    co_await tell_shards_(std::move(refreshes));
    co_return version;
  }
}

Task<> CatalogWriter::read_news() {
  Refreshes refreshes;
  Job read = [&] { refreshes = log_.catch_up(); };
  co_await run_on(blocking_, std::move(read));
  co_await tell_shards_(std::move(refreshes));
  version_ = log_.version();
}

void refuse_change(const StoreError& error) {
  log_error(fmt::format("The catalog could not be written: {}", error.what()));
  throw Refusal(dynamic_cast<const StoreFull*>(&error) ? pb::STORE_FULL : pb::UNAVAILABLE);
}

}  // namespace sluice
