#pragma once

#include <cstdint>
#include <utility>

#include <absl/functional/any_invocable.h>

#include "base/time.h"

namespace sluice {

using Job = absl::AnyInvocable<void()>;

class Executor {
 public:
  virtual ~Executor() = default;

  // Callable from any thread. The job never runs inside this call.
  virtual void post(Job job) = 0;
};

// One thread's jobs and timers. Jobs run one at a time, in the order posted, and must not block.
class Loop : public Executor {
 public:
  using Timer = std::pair<Instant, std::uint64_t>;

  // The wall-clock time at startup plus the monotonic time since. Callable from any thread.
  [[nodiscard]] virtual Instant now() const = 0;

  // On the loop's own thread only. Cancelling a timer that has run does nothing.
  virtual Timer run_at(Instant when, Job job) = 0;
  virtual void cancel(Timer timer) = 0;

  // The loop that runs on the calling thread.
  static Loop& current();

 protected:
  static void set_current(Loop* loop);
};

}  // namespace sluice
