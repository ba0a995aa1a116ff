#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "async/loop.h"
#include "async/task.h"
#include "base/check.h"
#include "base/random.h"

namespace sluice {

// Loops that share the calling thread and a hand-moved clock. A seed decides which of them takes each turn.
class SimulatedLoops {
 public:
  // How one machine's clock differs from the true one.
  struct Skew {
    Millis lead{0};
    Instant floor;  // The clock never goes back: it stands here until the true time and the lead have caught up.
  };

  class Member final : public Loop {
   public:
    Member(const SimulatedLoops& all, const Skew& skew) : all_(all), skew_(skew) {}

    void post(Job job) override {
      if (all_.posts_take == Millis{0}) return jobs_.push_back(std::move(job));
      run_at(now() + all_.posts_take, std::move(job));
    }
    [[nodiscard]] Instant now() const override { return std::max(all_.clock_ + skew_.lead, skew_.floor); }
    Timer run_at(Instant when, Job job) override {
      return timers_.emplace(Timer{when, ++timers_made_}, std::move(job)).first->first;
    }
    void cancel(Timer timer) override { timers_.erase(timer); }

    bool held = false;  // Its jobs wait, as on a stalled disk.

   private:
    friend class SimulatedLoops;

    // By the true clock.
    [[nodiscard]] Instant next_timer() const {
      const Instant when = timers_.empty() ? never : timers_.begin()->first.first;
      return when == never ? never : when - skew_.lead;
    }
    [[nodiscard]] bool timer_due() const { return !timers_.empty() && timers_.begin()->first.first <= now(); }
    [[nodiscard]] bool runnable() const { return !held && (!jobs_.empty() || timer_due()); }

    void run_one(bool timer_first) {
      Job job;
      if (jobs_.empty() || (timer_first && timer_due())) {
        job = std::move(timers_.extract(timers_.begin()).mapped());
      } else {
        job = std::move(jobs_.front());
        jobs_.pop_front();
      }
      set_current(this);
      job();
      job = nullptr;
      set_current(nullptr);
    }

    const SimulatedLoops& all_;
    const Skew& skew_;
    std::deque<Job> jobs_;
    std::map<Timer, Job> timers_;
    std::uint64_t timers_made_ = 0;
  };

  explicit SimulatedLoops(std::uint64_t seed, Instant start = from_millis(1'700'000'000'000))
      : random_(seed), clock_(start) {}

  Member& add(const Skew* skew = nullptr) { return members_.emplace_back(*this, skew ? *skew : no_skew_); }
  [[nodiscard]] Instant now() const { return clock_; }

  // Steps the clock, either way, as between two runs of a process.
  void set_clock(Instant now) { clock_ = now; }

  // Runs one job. False if there is none to run at the present time.
  bool step() {
    runnable_.clear();
    for (Member& member : members_) {
      if (member.runnable()) runnable_.push_back(&member);
    }
    if (runnable_.empty()) return false;
    runnable_[random_.below(runnable_.size())]->run_one(random_.below(2) == 0);
    return true;
  }

  void settle() {
    for (int jobs = 0; step(); ++jobs) require(jobs < 2'000'000);  // Something goes round for ever.
  }

  void wait(Millis duration) {
    const Instant end = clock_ + duration;
    for (settle(); clock_ < end; settle()) clock_ = std::min(end, next_timer());
  }

  // Starts the task on `loop`. `result` is set when it ends, unless it throws, which sets `error`.
  template <class T>
  static void start(Loop& loop, Task<T> task, std::optional<T>& result, std::exception_ptr& error) {
    loop.post([wrapped = capture(std::move(task), result, error)]() mutable { spawn(std::move(wrapped)); });
  }

  // Runs until the task ends, moving the clock only when nothing else can happen.
  template <class T>
  T finish(Loop& loop, Task<T> task) {
    if constexpr (std::is_void_v<T>) {
      finish(loop, with_result(std::move(task)));
    } else {
      std::optional<T> result;
      std::exception_ptr error;
      start(loop, std::move(task), result, error);
      while (!result && !error) {
        if (step()) continue;
        require(next_timer() != never);  // The task would wait for ever.
        clock_ = next_timer();
      }
      if (error) std::rethrow_exception(error);
      return std::move(*result);
    }
  }

  static Task<bool> with_result(Task<> task) {
    co_await task;
    co_return true;
  }

  Millis posts_take{0};  // While it is set, a posted job arrives so much later.

 private:
  template <class T>
  static Task<> capture(Task<T> task, std::optional<T>& result, std::exception_ptr& error) {
    try {
      result = co_await task;
    } catch (...) {
      error = std::current_exception();
    }
  }

  [[nodiscard]] Instant next_timer() const {
    Instant next = never;
    for (const Member& member : members_) next = std::min(next, member.held ? never : member.next_timer());
    return next;
  }

  Random random_;
  Instant clock_;
  const Skew no_skew_;
  std::deque<Member> members_;
  std::vector<Member*> runnable_;
};

}  // namespace sluice
