#include "runtime/block_on.h"

#include <future>
#include <utility>

namespace sluice {
namespace {

Task<> fulfil(std::promise<void> promise, Task<> task) {
  try {
    co_await task;
    promise.set_value();
  } catch (...) {
    promise.set_exception(std::current_exception());
  }
}

}  // namespace

void block_on(Loop& loop, Task<> task) {
  std::promise<void> promise;
  std::future<void> done = promise.get_future();
  loop.post([wrapped = fulfil(std::move(promise), std::move(task))]() mutable { spawn(std::move(wrapped)); });
  done.get();
}

}  // namespace sluice
