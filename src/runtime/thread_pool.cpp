#include "runtime/thread_pool.h"

#include <utility>

#include "base/check.h"
#include "runtime/thread_name.h"

namespace sluice {

ThreadPool::ThreadPool(std::string name, unsigned threads) : name_(std::move(name)), threads_max_(threads) {
  require(threads > 0);
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::post(Job job) {
  {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    if (jobs_.size() > idle_threads_ && threads_.size() < threads_max_ && !stopping_) {
      threads_.emplace_back([this] { work(); });
    }
  }
  wake_.notify_one();
}

void ThreadPool::work() {
  name_this_thread(name_);
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    wake_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    --idle_threads_;
    if (jobs_.empty()) return;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
  }
}

}  // namespace sluice
