#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "base/cancellation.h"
#include "base/loop.h"
#include "base/task.h"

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
    return [this](T value) {
      value_.emplace(std::move(value));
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

// Runs the tasks side by side and waits for every one, then throws the first failure if there was any.
Task<> when_all(std::vector<Task<>> tasks);

// Ends early when cancelled.
Task<> sleep_for(Millis duration, Cancellation& cancellation);

// Runs blocking `work` on `executor`, and throws what it throws.
Task<> run_on(Executor& executor, Job work);

}  // namespace sluice
