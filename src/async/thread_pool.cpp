#include "async/thread_pool.h"

#include <cstdint>
#include <system_error>
#include <utility>

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/check.h"

namespace sluice {
namespace {

// Requests a short time slice, since these threads run for microseconds between I/O waits that others depend on. From
// Linux 6.12 that gets them scheduled sooner on a busy core, with the same share of it. Elsewhere it does nothing.
void ask_for_short_turns() {
  // The kernel's sched_attr, whose header clashes with the C library's.
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::uint32_t nice, priority;
    std::uint64_t runtime_nanoseconds, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER) return;
  attributes.runtime_nanoseconds = 100'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

ThreadPool::ThreadPool(std::string name, unsigned threads, IdleThreads idle)
    : name_(std::move(name)), threads_max_(threads), idle_(idle) {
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
    if (running_threads_ == 0 && !stopping_) {
      for (std::thread& ended : std::exchange(threads_, {})) ended.join();
    }
    if (jobs_.size() > idle_threads_ && running_threads_ < threads_max_ && !stopping_) add_thread();
  }
  wake_.notify_one();
}

// At a limit on memory or processes, the threads that already run do the work.
void ThreadPool::add_thread() {
  try {
    threads_.emplace_back([this] { work(); });
    ++running_threads_;
  } catch (const std::system_error&) {
    if (running_threads_ == 0) throw;
  }
}

void ThreadPool::work() {
  name_this_thread(name_);
  ask_for_short_turns();
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_threads_;
    wake_.wait(lock, [this] { return stopping_ || !jobs_.empty() || idle_ == IdleThreads::end; });
    --idle_threads_;
    if (jobs_.empty()) break;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
  }
  --running_threads_;
}

std::size_t exchange_stack_bytes(std::size_t bytes) {
  pthread_attr_t attributes;
  std::size_t before = 0;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &before);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  return before;
}

}  // namespace sluice
