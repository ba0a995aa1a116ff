#include "server/memory_plan.h"

#include <algorithm>

namespace sluice {

std::shared_ptr<MemoryBudget> plan_memory(const ServeOptions& options) {
  auto budget = std::make_shared<MemoryBudget>();
  if (options.memory_bytes != 0) budget->bound = options.memory_bytes;
  const std::uint64_t bound = budget->bound;
  const std::uint64_t ports = options.stomp_listen.empty() ? 1 : 2;
  budget->buffers.set_limit(std::min<std::uint64_t>(options.admission.buffer_bytes_max * ports, bound / 8));
  budget->connections.set_limit(bound / 12);
  budget->catalog.set_limit(bound / 10);
  return budget;
}

}  // namespace sluice
