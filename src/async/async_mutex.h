#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "base/loop.h"
#include "base/task.h"

namespace sluice {

// A lock that a task may hold while it waits. Tasks on any loop get it in turn, without blocking their threads.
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
