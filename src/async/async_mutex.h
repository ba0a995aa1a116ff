#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "async/loop.h"
#include "async/task.h"

namespace sluice {

// A mutex that a task may hold across co_await. Tasks on any loop acquire it in FIFO order, without blocking a thread.
class AsyncMutex {
 public:
  struct Unlock {
    void operator()(AsyncMutex* mutex) const;
  };
  using Guard = std::unique_ptr<AsyncMutex, Unlock>;

  Task<Guard> lock();

 private:
  std::mutex mutex_;
  bool held_ = false;
  std::deque<Job> waiting_;
};

}  // namespace sluice
