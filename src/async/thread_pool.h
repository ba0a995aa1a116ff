#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <pthread.h>

#include "async/loop.h"

namespace sluice {

// Runs jobs that block, such as disk I/O. A thread starts only when a job finds the others busy.
class ThreadPool final : public Executor {
 public:
  // The allocator keeps what a thread allocated for that thread, even once others have freed it. So a pool whose jobs
  // build something large and lasting lets its idle threads end.
  enum class IdleThreads { wait, end };

  ThreadPool(std::string name, unsigned threads, IdleThreads idle = IdleThreads::wait);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Runs the queued jobs, and any that they post, then joins the threads.
  ~ThreadPool() override;

  void post(Job job) override;

 private:
  void add_thread();
  void work();

  const std::string name_;
  const unsigned threads_max_;
  const IdleThreads idle_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> jobs_;
  std::vector<std::thread> threads_;
  std::size_t running_threads_ = 0;
  std::size_t idle_threads_ = 0;
  bool stopping_ = false;
};

// Sets the size of the stacks of the threads that start from now on. Returns what it was.
std::size_t exchange_stack_bytes(std::size_t bytes);

// For top and debuggers. Linux keeps 15 characters.
inline void name_this_thread(const std::string& name) {
  pthread_setname_np(pthread_self(), name.substr(0, 15).c_str());
}

}  // namespace sluice
