#include "async/event_loop.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <mutex>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "async/thread_pool.h"
#include "base/check.h"

namespace sluice {
namespace {

// Rounds of jobs (each posted by the round before) to run before polling sockets and timers, which is a system call.
constexpr int generations_per_turn = 4;

// Waking a thread costs as much as a request, so a loop delays the wake-up until its turn ends or this many jobs wait.
constexpr std::size_t jobs_worth_a_wake = 16;

// Asio's clock stops while the machine is suspended, and now() does not. This bounds how late that makes a timer.
constexpr Millis alarm_wait_max = Seconds{60};

thread_local EventLoop* running_loop = nullptr;

std::chrono::nanoseconds time_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

const auto booted_at = std::chrono::system_clock::now() - time_since_boot();

}  // namespace

struct EventLoop::Reactor {
  boost::asio::io_context context{1};
  boost::asio::steady_timer alarm{context};
};

// Held by shared_ptr, because another loop may call ring() after the owner has been destroyed.
struct EventLoop::Mailbox {
  // Wakes the owner, unless a wake-up is pending. Unlocks first, or the owner would wake only to block on the mutex.
  void ring(std::unique_lock<std::mutex> lock) {
    if (!owner || jobs.empty() || std::exchange(rung, true)) return;
    const std::shared_ptr<Reactor> reactor = owner->reactor_;
    const auto collect = [loop = owner] { loop->run_mailbox(); };
    lock.unlock();
    boost::asio::post(reactor->context, collect);
  }

  std::mutex mutex;
  EventLoop* owner = nullptr;
  std::vector<Job> jobs;
  bool rung = false;
};

EventLoop::EventLoop(std::string name) : reactor_(std::make_shared<Reactor>()), mailbox_(std::make_shared<Mailbox>()) {
  mailbox_->owner = this;
  thread_ = std::thread([this, name = std::move(name)] {
    name_this_thread(name);
    set_current(this);
    running_loop = this;
    const auto keep_running = boost::asio::make_work_guard(context());
    context().run();
  });
}

EventLoop::~EventLoop() {
  stop();
  const std::lock_guard lock(mailbox_->mutex);
  mailbox_->owner = nullptr;
}

void EventLoop::stop() {
  if (!thread_.joinable()) return;
  require(running_loop != this);
  post([this] { context().stop(); });
  thread_.join();
}

boost::asio::io_context& EventLoop::context() { return reactor_->context; }

Instant EventLoop::now() const { return std::chrono::floor<Millis>(booted_at + time_since_boot()); }

void EventLoop::post(Job job) {
  if (running_loop == this) {
    local_jobs_.push_back(std::move(job));
    schedule_local_jobs();
    return;
  }
  std::unique_lock lock(mailbox_->mutex);
  mailbox_->jobs.push_back(std::move(job));
  if (!running_loop || mailbox_->jobs.size() >= jobs_worth_a_wake) return mailbox_->ring(std::move(lock));
  if (mailbox_->jobs.size() > 1) return;
  lock.unlock();
  boost::asio::post(running_loop->context(), [mailbox = mailbox_] { mailbox->ring(std::unique_lock(mailbox->mutex)); });
}

void EventLoop::schedule_local_jobs() {
  if (std::exchange(local_jobs_scheduled_, true)) return;
  boost::asio::post(context(), [this] {
    run_local_jobs();
    local_jobs_scheduled_ = false;
    if (!local_jobs_.empty()) schedule_local_jobs();
  });
}

void EventLoop::run_local_jobs() {
  for (int generation = 0; generation < generations_per_turn && !local_jobs_.empty(); ++generation) {
    batch_.swap(local_jobs_);
    run_batch();
  }
}

void EventLoop::run_mailbox() {
  // Local jobs run first, to keep causal order: a job in the mailbox may answer work done after they were posted.
  batch_.swap(local_jobs_);
  run_batch();
  {
    const std::lock_guard lock(mailbox_->mutex);
    batch_.swap(mailbox_->jobs);
    mailbox_->rung = false;
  }
  run_batch();
}

void EventLoop::run_batch() {
  for (Job& job : batch_) std::exchange(job, nullptr)();
  batch_.clear();
}

Loop::Timer EventLoop::run_at(Instant when, Job job) {
  require(running_loop == this);
  const Timer timer{when, ++timers_made_};
  timers_.emplace(timer, std::move(job));
  if (when < alarm_at_) set_alarm(when);
  return timer;
}

// Leaves the alarm set: one spurious wake-up is cheaper than a system call for each cancellation.
void EventLoop::cancel(Timer timer) { timers_.erase(timer); }

void EventLoop::set_alarm(Instant when) {
  const Instant start = now();
  alarm_at_ = std::clamp(when, start, start + alarm_wait_max);
  reactor_->alarm.expires_after(alarm_at_ - start);
  reactor_->alarm.async_wait([this](const boost::system::error_code& replaced) {
    if (!replaced) run_due_timers();
  });
}

void EventLoop::run_due_timers() {
  const Instant due_by = now();
  const std::uint64_t newest = timers_made_;  // Timers that these jobs set wait for the next turn.
  alarm_at_ = Instant::min();
  for (auto next = timers_.begin(); next != timers_.end() && next->first.first <= due_by;) {
    const Timer timer = next->first;
    if (timer.second <= newest) timers_.extract(next).mapped()();
    next = timers_.upper_bound(timer);
  }
  alarm_at_ = never;
  if (!timers_.empty()) set_alarm(timers_.begin()->first.first);
}

}  // namespace sluice
