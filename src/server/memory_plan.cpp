#include "server/memory_plan.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/ids.h"
#include "base/process_limits.h"
#include "telemetry/log.h"

namespace sluice {
namespace {

constexpr std::uint64_t program_bytes = 22 << 20;

// Each thread has a stack and a heap of its own.
constexpr std::uint64_t bound_per_thread = 64 << 20;

// A restart replays dead messages too, from up to three segments of each shard, and must still fit.
constexpr std::uint64_t bound_per_segment_byte = 32;
constexpr std::uint64_t segment_bytes_least = 1 << 20;

std::uint64_t ports_of(const ServeOptions& options) { return options.stomp_listen.empty() ? 1 : 2; }

// A chosen size is kept unless it would leave too little for the messages themselves.
std::uint64_t within(std::uint64_t chosen, std::uint64_t most, std::string_view flag) {
  if (chosen > most) log_warning(fmt::format("{} is cut to {} MiB, to fit --memory-bytes", flag, most >> 20));
  return std::min(chosen, most);
}

}  // namespace

void fit_to_memory(ServeOptions& options, ChosenSizes chosen) {
  if (options.memory_bytes == 0) options.memory_bytes = usable_memory_bytes();
  const std::uint64_t bound = options.memory_bytes;
  if (!chosen.threads) options.threads = std::clamp<std::uint64_t>(bound / bound_per_thread, 1, options.threads);
  if (!chosen.cache) options.storage.cache_bytes = std::min(options.storage.cache_bytes, bound / 16);
  if (!chosen.buffers) {
    options.admission.buffer_bytes_max = std::min(options.admission.buffer_bytes_max, bound / 8 / ports_of(options));
  }
  if (!chosen.segments) {
    const std::uint64_t shards = options.shards == 0 ? options.threads : options.shards;
    options.storage.segment_bytes_max = std::clamp<std::uint64_t>(
        bound / bound_per_segment_byte / shards, segment_bytes_least, options.storage.segment_bytes_max);
  }
}

std::shared_ptr<MemoryBudget> plan_memory(const ServeOptions& options) {
  auto budget = std::make_shared<MemoryBudget>();
  const std::uint64_t bound = budget->bound = options.memory_bytes;
  budget->holds_logs = options.memory;
  budget->cache.set_limit(within(options.storage.cache_bytes, bound / 5 * 2, "--cache-bytes"));
  budget->buffers.set_limit(
      within(options.admission.buffer_bytes_max * ports_of(options), bound / 5, "--buffer-bytes"));
  budget->writes.set_limit(bound / 16);
  budget->connections.set_limit(bound / 12);
  budget->catalog.set_limit(bound / 10);
  budget->history.set_limit(bound / 64);

  // The index has the rest, less a share for the program, its threads and what is too brief to count.
  std::uint64_t taken = std::max(bound / 16, program_bytes);
  for (const auto& [name, account] : budget->accounts()) {
    if (account != &budget->index) taken += account->limit();
  }
  budget->index_bytes_max = bound - std::min(taken, bound - bound / 16);
  if (bound / 4 * 3 > usable_memory_bytes()) {
    log_warning("--memory-bytes is more than the machine, the cgroup or a ulimit allows, so it cannot prevent a crash");
  }
  budget->leave_room_for_a_peer(false);
  return budget;
}

}  // namespace sluice
