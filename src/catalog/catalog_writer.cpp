#include "catalog/catalog_writer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "async/await.h"
#include "catalog/audit_trail.h"
#include "model/invalid_input.h"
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
    require_room(steps);
    Refreshes refreshes;
    // An empty edit has still read the catalog, and its caller acts on that, so confirm that the copy is current.
    Job write = [&] {
      if (steps.has_only_deeds()) log_.require_room_to_spare();
      extend_audit_trail(steps, audit_memory_max(charge_.account()));
      if (steps.empty()) return log_.confirm();
      refreshes = log_.commit(steps.change(), steps.now());
    };
    try {
      co_await run_on(blocking_, std::move(write));
    } catch (const Fenced&) {
      continue;
    }
    update_charge();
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
  update_charge();
  co_await tell_shards_(std::move(refreshes));
  version_ = log_.version();
}

// A purge, a dead letter and a change of a setting may each leave a record, and must go on when the catalog is full.
// So an edit in which only the records grow is refused only if they would pass a limit by themselves.
void CatalogWriter::require_room(const CatalogEdit& edit) {
  const CatalogSize growth = catalog_.growth_from(edit.change());
  if (growth.memory() <= 0 && growth.stored() <= 0) return;
  const MemoryAccount& account = charge_.account();
  const auto added = static_cast<std::uint64_t>(std::max<std::int64_t>(growth.memory(), 0));
  if (!account.fits(added) || catalog_.size().records.stored + growth.records.stored > catalog_bytes_max) {
    catalog_.forget_expired(edit.now());
    update_charge();
  }

  CatalogSize after = catalog_.size();
  after.definitions += growth.definitions;
  after.records += growth.records;
  if (growth.definitions.stored > 0 && after.definitions.stored > catalog_bytes_max) {
    throw InvalidInput(InvalidInput::over_limit,
                       "The queues, with their tags, rules and keys, are at their limit of {} MiB.",
                       catalog_bytes_max >> 20);
  }
  // New queues and keys stop early, so that an operator can still pause a channel or set a Deny after a flood of them.
  const bool creates = edit.next_queue_id() > catalog_.next_queue_id() || !edit.change().access_keys().empty();
  // The audit trail's part is set aside, so that whether a change fits never depends on how long the trail is.
  const std::uint64_t kept_free = (creates ? account.limit() / 16 : 0) + audit_memory_unused(catalog_, account);
  const bool definitions_fit =
      growth.definitions.memory <= 0 || edit.memory_limit_waived() || account.fits(added + kept_free);
  const bool records_fit = growth.records.memory <= 0 || (std::cmp_less_equal(after.records.memory, account.limit()) &&
                                                          after.records.stored <= catalog_bytes_max);
  if (!definitions_fit || !records_fit) throw Refusal(pb::MEMORY_FULL);
}

void CatalogWriter::update_charge() { charge_.set(static_cast<std::uint64_t>(catalog_.size().memory())); }

void refuse_change(const StoreError& error) {
  log_error(fmt::format("The catalog could not be written: {}", error.what()));
  throw Refusal(dynamic_cast<const StoreFull*>(&error) ? pb::STORE_FULL : pb::UNAVAILABLE);
}

}  // namespace sluice
