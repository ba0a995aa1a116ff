#pragma once

#include <atomic>
#include <cstddef>
#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include <sys/eventfd.h>

#include "async/file_descriptor.h"
#include "async/loop.h"

namespace sluice {

// The jobs that others post to a loop, and a bell for when that loop sleeps. One that is awake costs no system call.
class Mailbox {
 public:
  // Returns how many jobs now wait. Call ring() soon after.
  std::size_t add(Job job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    has_jobs_ = true;
    return jobs_.size();
  }

  void ring() {
    if (asleep_ && has_jobs_ && asleep_.exchange(false)) eventfd_write(bell_.number(), 1);
  }

  // The rest is for the owner. The bell is never read, so watch it with EPOLLET.
  [[nodiscard]] int bell() const { return bell_.number(); }

  // Returns false if a job waits. Otherwise the next one rings the bell.
  bool fall_asleep() {
    asleep_ = true;
    return !has_jobs_;
  }

  void wake() { asleep_.store(false, std::memory_order_relaxed); }

  void empty_into(std::vector<Job>& queue) {
    if (!has_jobs_) return;
    const std::lock_guard lock(mutex_);
    has_jobs_ = false;
    if (queue.empty()) return queue.swap(jobs_);
    queue.insert(queue.end(), std::make_move_iterator(jobs_.begin()), std::make_move_iterator(jobs_.end()));
    jobs_.clear();
  }

 private:
  FileDescriptor bell_ = FileDescriptor::made_by("eventfd", eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  std::mutex mutex_;
  std::vector<Job> jobs_;
  std::atomic<bool> has_jobs_ = false;
  std::atomic<bool> asleep_ = false;
};

}  // namespace sluice
