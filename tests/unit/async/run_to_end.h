#pragma once

#include <exception>
#include <future>
#include <utility>

#include "async/loop.h"
#include "async/task.h"

namespace sluice {

inline Task<> report_to(std::promise<void> ended, Task<> task) {
  try {
    co_await task;
    ended.set_value();
  } catch (...) {
    ended.set_exception(std::current_exception());
  }
}

// Runs `task` on `loop`, waits for its end, and throws what it throws.
inline void run_to_end(Loop& loop, Task<> task) {
  std::promise<void> ended;
  std::future<void> future = ended.get_future();
  loop.post([ended = std::move(ended), &task]() mutable { spawn(report_to(std::move(ended), std::move(task))); });
  future.get();
}

}  // namespace sluice
