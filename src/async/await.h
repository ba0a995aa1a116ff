#pragma once

#include <coroutine>
#include <optional>
#include <utility>
#include <vector>

#include "async/cancellation.h"
#include "async/loop.h"
#include "async/task.h"

namespace sluice {

// Turns a callback into something to await: hand resolver() to the operation, then co_await this.
// The resolver is called once, from any thread. The task resumes from its own loop, never inside that call.
template <class T>
class Pending {
 public:
  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;

  auto resolver() {
    return [this]<class Given = T>(Given&& value) {
      value_.emplace(std::forward<Given>(value));
      loop_.post([this] {
        resolved_ = true;
        if (waiter_) waiter_.resume();
      });
    };
  }

  [[nodiscard]] bool await_ready() const { return resolved_; }
  void await_suspend(std::coroutine_handle<> waiter) { waiter_ = waiter; }
  T await_resume() { return std::move(*value_); }

 private:
  Loop& loop_ = Loop::current();
  std::optional<T> value_;
  bool resolved_ = false;
  std::coroutine_handle<> waiter_;
};

// Runs the tasks concurrently and waits for all of them, then rethrows the first exception, if any.
Task<> when_all(std::vector<Task<>> tasks);

// Ends early when cancelled.
Task<> sleep_for(Millis duration, Cancellation& cancellation);

// Runs blocking `work` on `executor`, and throws what it throws.
Task<> run_on(Executor& executor, Job work);

// Runs the task on another loop, and throws what it throws.
Task<> run_task_on(Loop& loop, Task<> task);

// Runs the task, and keeps its result, for the functions here that take only a Task<>.
template <class T>
Task<> keep_result(Task<T> task, T& result) {
  result = co_await task;
}

// Runs the task on `loop`, blocks until it ends, and rethrows its exception. Do not call it from a loop's thread.
void block_on(Loop& loop, Task<> task);

}  // namespace sluice
