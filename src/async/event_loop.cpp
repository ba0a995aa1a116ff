#include "async/event_loop.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

#include <sys/timerfd.h>

#include "async/mailbox.h"
#include "async/thread_pool.h"
#include "base/check.h"

namespace sluice {
namespace {

// Rounds of jobs (each posted by the round before) to run before polling sockets and timers, which is a system call.
constexpr int generations_per_turn = 5;

// Waking a thread costs as much as a request, so a loop delays the wake-up until its turn ends or this many jobs wait.
constexpr std::size_t jobs_worth_a_wake = 16;

constexpr Millis alarm_wait_max = Seconds{60};

thread_local EventLoop* owner_of_thread = nullptr;
thread_local EventLoop* running_loop = nullptr;  // The owner, or one of its guests.

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return Seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

const auto booted_at = std::chrono::system_clock::now() - read_clock(CLOCK_BOOTTIME);

}  // namespace

EventLoop::EventLoop(std::string name)
    : mailbox_(std::make_shared<Mailbox>()),
      alarm_(FileDescriptor::made_by("timerfd_create", timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC))),
      on_alarm_([this](std::uint32_t) { run_due_timers(); }),
      on_ready_as_guest_([this](std::uint32_t) {
        become_current();
        poller_.gather(false);
        poller_.call_watchers();
        owner_of_thread->become_current();
      }) {
  poller_.watch(mailbox_->bell(), EPOLLIN | EPOLLET, nullptr);
  poller_.watch(alarm_.number(), EPOLLIN | EPOLLET, &on_alarm_);
  thread_ = std::thread([this, name = std::move(name)] {
    name_this_thread(name);
    run();
  });
  pthread_getcpuclockid(thread_.native_handle(), &thread_clock_);
}

EventLoop::~EventLoop() {
  stop();
  mailbox_->empty_into(jobs_);
}

void EventLoop::stop() {
  if (!thread_.joinable()) return;
  require(running_loop != this);
  post([this] { stopped_ = true; });
  thread_.join();
}

Instant EventLoop::now() const { return std::chrono::floor<Millis>(booted_at + read_clock(CLOCK_BOOTTIME)); }

std::chrono::nanoseconds EventLoop::thread_time() const { return read_clock(thread_clock_); }

void EventLoop::post(Job job) {
  if (running_loop == this) return jobs_.push_back(std::move(job));
  // The job may be the last before this loop is destroyed, so nothing of it is touched afterwards.
  std::shared_ptr<Mailbox> mailbox = mailbox_;
  const std::size_t waiting = mailbox->add(std::move(job));
  if (!owner_of_thread || waiting >= jobs_worth_a_wake) return mailbox->ring();
  if (waiting == 1) owner_of_thread->to_ring_.push_back(std::move(mailbox));
}

void EventLoop::become_current() {
  running_loop = this;
  set_current(this);
}

void EventLoop::run() {
  owner_of_thread = this;
  become_current();
  while (!stopped_) invited_by_ ? visit_host() : take_turn();
}

void EventLoop::take_turn() {
  const bool may_sleep = std::ranges::all_of(residents_, &EventLoop::fall_asleep);
  if (may_sleep) time_asleep_ -= read_clock(CLOCK_BOOTTIME);
  poller_.gather(may_sleep);
  if (may_sleep) time_asleep_ += read_clock(CLOCK_BOOTTIME);
  for (EventLoop* resident : residents_) resident->mailbox_->wake();
  poller_.call_watchers();
  for (int generation = 0; generation < generations_per_turn; ++generation) {
    // A job may admit a guest, which moves the others.
    for (std::size_t at = 0; at < residents_.size();) residents_[at++]->run_jobs();
  }
  become_current();
  if (after_turn_) after_turn_();
  see_guests_off();
  for (const auto& mailbox : to_ring_) mailbox->ring();
  to_ring_.clear();
}

bool EventLoop::fall_asleep() { return jobs_.empty() && mailbox_->fall_asleep(); }

// The loop's own jobs go first, to keep causal order: one in the mailbox may answer work done after they were posted.
void EventLoop::run_jobs() {
  mailbox_->empty_into(jobs_);
  if (jobs_.empty() || stopped_) return;
  become_current();
  batch_.swap(jobs_);
  for (Job& job : batch_) std::exchange(job, nullptr)();
  batch_.clear();
}

void EventLoop::invite(EventLoop& guest) {
  hosting_ = true;
  guest.post([this, &guest] {
    if (owner_of_thread == &guest) guest.invited_by_ = this;
  });
}

void EventLoop::dismiss_guests() { hosting_ = false; }

// On the guest's thread, between turns.
void EventLoop::visit_host() {
  EventLoop& host = *std::exchange(invited_by_, nullptr);
  host.mailbox_->add([this, &host] { host.admit(*this); });
  host.mailbox_->ring();
  dismissed_.acquire();
}

void EventLoop::admit(EventLoop& guest) {
  try {
    poller_.watch_closely(guest.poller_.descriptor(), EPOLLIN, &guest.on_ready_as_guest_);
    residents_.push_back(&guest);
  } catch (const std::system_error&) {  // At the kernel's limit on watches, it goes on by itself.
    guest.dismissed_.release();
  }
}

void EventLoop::see_guests_off() {
  std::erase_if(residents_, [this](EventLoop* guest) {
    if (guest == this || (hosting_ && !stopped_ && !guest->stopped_)) return false;
    poller_.unwatch(guest->poller_.descriptor(), &guest->on_ready_as_guest_);
    guest->dismissed_.release();
    return true;
  });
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

// The alarm's clock stops while the machine is suspended, and now() does not. The longest wait bounds how late that is.
void EventLoop::set_alarm(Instant when) {
  const Instant start = now();
  alarm_at_ = std::clamp(when, start, start + alarm_wait_max);
  const Millis wait = alarm_at_ - start;
  // One nanosecond more, since a wait of zero would disarm it.
  const itimerspec setting{.it_value = {wait / Seconds{1}, std::chrono::nanoseconds(wait % Seconds{1}).count() + 1}};
  require(timerfd_settime(alarm_.number(), 0, &setting, nullptr) == 0);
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
