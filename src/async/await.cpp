#include "async/await.h"

#include <future>
#include <utility>
#include <variant>

namespace sluice {
namespace {

struct Join {
  std::size_t unfinished = 0;
  std::exception_ptr first_error;
  Pending<std::monostate> finished;
};

Task<> run_and_report(Task<> task, Join& join) {
  try {
    co_await task;
  } catch (...) {
    if (!join.first_error) join.first_error = std::current_exception();
  }
  if (--join.unfinished == 0) join.finished.resolver()({});
}

using Ended = absl::AnyInvocable<void(std::exception_ptr)>;

Task<> report_end(Task<> task, Ended ended) {
  std::exception_ptr error;
  try {
    co_await task;
  } catch (...) {
    error = std::current_exception();
  }
  ended(std::move(error));
}

void start_on(Loop& loop, Task<> task, Ended ended) {
  loop.post([wrapped = report_end(std::move(task), std::move(ended))]() mutable { spawn(std::move(wrapped)); });
}

}  // namespace

Task<> when_all(std::vector<Task<>> tasks) {
  if (tasks.empty()) co_return;
  if (tasks.size() == 1) {
    Task<> only = std::move(tasks.front());
    co_return co_await only;
  }
  Join join{.unfinished = tasks.size()};
  for (Task<>& task : tasks) spawn(run_and_report(std::move(task), join));
  auto& finished = join.finished;
  co_await finished;
  if (join.first_error) std::rethrow_exception(join.first_error);
}

Task<> sleep_for(Millis duration, Cancellation& cancellation) {
  if (cancellation.cancelled()) co_return;
  Loop& loop = Loop::current();
  Pending<std::monostate> woken;
  bool awake = false;
  const auto wake = [&] {
    if (!std::exchange(awake, true)) woken.resolver()({});
  };
  const Loop::Timer timer = loop.run_at(loop.now() + duration, wake);
  const Cancellation::Scope scope(cancellation, wake);
  co_await woken;
  loop.cancel(timer);
}

Task<> run_on(Executor& executor, Job work) {
  Pending<std::exception_ptr> done;
  executor.post([&work, resolve = done.resolver()] {
    std::exception_ptr error;
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
    resolve(std::move(error));
  });
  const std::exception_ptr error = co_await done;
  if (error) std::rethrow_exception(error);
}

Task<> run_task_on(Loop& loop, Task<> task) {
  Pending<std::exception_ptr> done;
  start_on(loop, std::move(task), done.resolver());
  const std::exception_ptr error = co_await done;
  if (error) std::rethrow_exception(error);
}

void block_on(Loop& loop, Task<> task) {
  std::promise<void> promise;
  std::future<void> done = promise.get_future();
  start_on(loop, std::move(task), [promise = std::move(promise)](std::exception_ptr error) mutable {
    error ? promise.set_exception(std::move(error)) : promise.set_value();
  });
  done.get();
}

}  // namespace sluice
