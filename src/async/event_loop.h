#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <semaphore>
#include <string>
#include <thread>
#include <vector>

#include "async/loop.h"
#include "async/poller.h"

namespace sluice {

class Mailbox;

// Runs jobs, timers and the watchers of descriptors. Each thread's jobs run in the order that it posted them.
//
// It has a thread of its own, which can also run other loops as its guests while theirs sleep. So keep what belongs to
// a loop in local(), and never in a thread_local.
class EventLoop final : public Loop {
 public:
  explicit EventLoop(std::string name = "loop");
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop() override;

  // Runs the jobs posted so far, then joins the thread. Later jobs never run. Do not call it from this loop, and stop
  // guests before their host.
  void stop();

  void post(Job job) override;
  [[nodiscard]] Instant now() const override;
  Timer run_at(Instant when, Job job) override;
  void cancel(Timer timer) override;

  // The processor time that this loop's own thread has used. Callable from any thread, until stop().
  [[nodiscard]] std::chrono::nanoseconds thread_time() const;

  // The rest is for this loop's own jobs.
  Poller& poller() { return poller_; }
  [[nodiscard]] std::chrono::nanoseconds time_asleep() const { return time_asleep_; }

  // Soon runs `guest` on this loop's thread, until dismiss_guests(). A guest has no guests, and this loop is none.
  void invite(EventLoop& guest);
  void dismiss_guests();

  // Calls `observer` at the end of every turn. An idle loop takes none.
  void after_each_turn(Job observer) { after_turn_ = std::move(observer); }

 private:
  void run();
  void take_turn();
  bool fall_asleep();
  void run_jobs();
  void become_current();
  void visit_host();
  void admit(EventLoop& guest);
  void see_guests_off();
  void set_alarm(Instant when);
  void run_due_timers();

  std::shared_ptr<Mailbox> mailbox_;  // Shared, since another loop may ring it after this one is gone.
  std::binary_semaphore dismissed_{0};

  // Only the thread that runs the loop touches these.
  Poller poller_;
  FileDescriptor alarm_;
  Poller::Watcher on_alarm_;
  Poller::Watcher on_ready_as_guest_;
  std::vector<Job> jobs_;
  std::vector<Job> batch_;
  std::map<Timer, Job> timers_;
  std::uint64_t timers_made_ = 0;
  Instant alarm_at_ = never;
  Job after_turn_;
  std::chrono::nanoseconds time_asleep_{};
  bool stopped_ = false;

  std::vector<EventLoop*> residents_{this};  // This loop, and its guests.
  bool hosting_ = false;
  EventLoop* invited_by_ = nullptr;
  std::vector<std::shared_ptr<Mailbox>> to_ring_;

  std::thread thread_;
  clockid_t thread_clock_{};
};

}  // namespace sluice
