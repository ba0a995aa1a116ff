#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "async/loop.h"

namespace boost::asio {
class io_context;
}

namespace sluice {

// A thread that runs jobs, timers and socket I/O. Each thread's jobs run in the order that it posted them.
class EventLoop final : public Loop {
 public:
  explicit EventLoop(std::string name = "loop");
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop() override;

  // Runs the jobs posted so far, then joins the thread. Later jobs never run. Do not call it from this loop.
  void stop();

  boost::asio::io_context& context();

  void post(Job job) override;
  [[nodiscard]] Instant now() const override;
  Timer run_at(Instant when, Job job) override;
  void cancel(Timer timer) override;

 private:
  struct Reactor;
  struct Mailbox;

  void schedule_local_jobs();
  void run_local_jobs();
  void run_mailbox();
  void run_batch();
  void set_alarm(Instant when);
  void run_due_timers();

  std::shared_ptr<Reactor> reactor_;
  std::shared_ptr<Mailbox> mailbox_;  // For jobs from other threads.

  // Only the loop's own thread touches these.
  std::vector<Job> local_jobs_;
  std::vector<Job> batch_;
  bool local_jobs_scheduled_ = false;
  std::map<Timer, Job> timers_;
  std::uint64_t timers_made_ = 0;
  Instant alarm_at_ = never;

  std::thread thread_;
};

}  // namespace sluice
