#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "server/config/serve_options.h"

namespace sluice {

// Divides the memory bound among its uses.
std::shared_ptr<MemoryBudget> plan_memory(const ServeOptions& options);

}  // namespace sluice
