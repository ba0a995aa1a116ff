#include "async/async_mutex.h"

#include <variant>

#include "async/await.h"

namespace sluice {

Task<AsyncMutex::Guard> AsyncMutex::lock() {
  Pending<std::monostate> turn;
  bool must_wait = false;
  {
    const std::lock_guard lock(mutex_);
    must_wait = std::exchange(held_, true);
    if (must_wait) waiting_.emplace_back([resolve = turn.resolver()] { resolve({}); });
  }
  if (must_wait) co_await turn;
  co_return Guard(this);
}

void AsyncMutex::Unlock::operator()(AsyncMutex* mutex) const {
  const std::lock_guard lock(mutex->mutex_);
  mutex->held_ = !mutex->waiting_.empty();
  if (!mutex->held_) return;
  mutex->waiting_.front()();
  mutex->waiting_.pop_front();
}

}  // namespace sluice
