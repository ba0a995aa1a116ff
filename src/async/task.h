#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

// Coroutines for code that waits. A task starts when it is awaited, and always resumes on the loop where it began.
//
// g++ 12 destroys some temporaries twice when they are made inside a co_await expression: braced aggregates,
// capturing lambdas, and the arms of `?:`. Give each such argument a name first, then pass or move it.

namespace sluice {

template <class T>
class Task;

namespace task_detail {

struct PromiseBase {
  struct ResumeCaller : std::suspend_always {
    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> task) noexcept {
      // A task that never suspended has no `caller` and simply returns, so that a loop of them does not grow the stack.
      if (task.promise().caller) task.promise().caller.resume();
    }
  };

  std::suspend_always initial_suspend() noexcept { return {}; }
  ResumeCaller final_suspend() noexcept { return {}; }
  void unhandled_exception() { error = std::current_exception(); }

  std::coroutine_handle<> caller;
  std::exception_ptr error;
};

template <class T>
struct Promise : PromiseBase {
  void return_value(const T& result) { value.emplace(result); }
  void return_value(T&& result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }

  std::optional<T> value;
};

template <>
struct Promise<void> : PromiseBase {
  void return_void() {}
  void take() {}
};

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

}  // namespace task_detail

template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : task_detail::Promise<T> {
    Task get_return_object() { return Task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() {
    handle_.resume();
    return handle_.done();
  }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  T await_resume() {
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return handle_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

// Starts a task that nobody awaits. It must catch its own exceptions.
inline task_detail::Detached spawn(Task<> task) { co_await task; }

}  // namespace sluice
