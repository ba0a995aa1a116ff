#pragma once

#include <memory>

#include "base/memory_budget.h"
#include "server/config/serve_options.h"

namespace sluice {

// Which sizes the operator chose. The others are defaults, made for a machine with plenty of memory.
struct ChosenSizes {
  bool threads = false;
  bool cache = false;
  bool buffers = false;
  bool segments = false;
};

// Sets the memory bound if there is none, and shrinks the default sizes to fit it.
void fit_to_memory(ServeOptions& options, ChosenSizes chosen);

// Divides the memory bound among its uses.
std::shared_ptr<MemoryBudget> plan_memory(const ServeOptions& options);

}  // namespace sluice
