// Charges the index to the memory bound, and decides whether a queue may have more of it.

#include "engine/engine.h"

namespace sluice {
namespace {

// A queue may hold this many times what is still free. So one queue stops at 7/8 of the index, a second at 7/8 of the
// rest, and a queue that holds little can send until almost nothing is left.
constexpr std::uint64_t share_per_free_byte = 7;

}  // namespace

bool Engine::has_memory_for_more(const Partition& partition) const {
  const std::uint64_t held = partition.queue_memory ? partition.queue_memory->used() : 0;
  return held < share_per_free_byte * memory_.index.room();
}

void Engine::charge_shard_memory() {
  shard_charge_.set(state_.moves.leaving_count() * move_memory + recent_polls_.memory_bytes());
}

void Engine::charge_memory(Partition& partition) {
  charge_shard_memory();
  if (!partition.index_charge) partition.index_charge.emplace(memory_.index);
  partition.index_charge->set(partition.memory_bytes());

  if (!partition.queue_memory) return;
  if (!partition.queue_charge) partition.queue_charge.emplace(*partition.queue_memory);
  partition.queue_charge->set(memory_held_by(partition));
}

// With its part of the log, which the shard charges to the index as a whole.
std::uint64_t Engine::memory_held_by(const Partition& partition) const {
  const std::uint64_t logged = partition.totals().bytes + partition.messages().size() * Usage::fact_bytes;
  return partition.memory_bytes() + (memory_.holds_logs ? memory_of_log(logged) : 0);
}

// Replay has no clock, and would keep every id that the log ever held. An id's own time shows which have expired.
void Engine::forget_replayed_ids(const pb::Facts& facts) {
  for (const pb::Fact& fact : facts.facts()) {
    if (!fact.has_deduplicating() && !fact.has_attempted()) continue;
    const std::int64_t until = fact.has_attempted() ? fact.attempted().until() : fact.deduplicating().until();
    const Instant logged_at = from_millis(until) - id_window;
    Partition& partition = state_.open(fact.partition());
    while (partition.deduplication.next_expiry() <= logged_at) partition.deduplication.expire_one();
    while (partition.attempts.next_expiry() <= logged_at) partition.attempts.expire_one();
  }
}

}  // namespace sluice
