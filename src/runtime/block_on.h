#pragma once

#include "base/loop.h"
#include "base/task.h"

namespace sluice {

// Runs the task on `loop`, waits for it, and throws what it throws. From a thread that is no loop.
void block_on(Loop& loop, Task<> task);

}  // namespace sluice
