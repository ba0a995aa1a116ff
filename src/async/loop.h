#pragma once

#include <cstdint>
#include <map>
#include <memory>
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

// Jobs and timers. Jobs run one at a time, in the order posted, and must not block.
class Loop : public Executor {
 public:
  using Timer = std::pair<Instant, std::uint64_t>;

  // The wall-clock time at startup plus the monotonic time since. Callable from any thread.
  [[nodiscard]] virtual Instant now() const = 0;

  // On the loop itself only. Cancelling a timer that has run does nothing.
  virtual Timer run_at(Instant when, Job job) = 0;
  virtual void cancel(Timer timer) = 0;

  // This loop's one object of that type, made at its first use. On the loop itself only.
  template <class T>
  T& local() {
    static const char key = 0;
    std::shared_ptr<void>& object = locals_[&key];
    if (!object) object = std::make_shared<T>();
    return *static_cast<T*>(object.get());
  }

  // The loop that the caller runs on.
  static Loop& current();

 protected:
  static void set_current(Loop* loop);

 private:
  std::map<const void*, std::shared_ptr<void>> locals_;
};

}  // namespace sluice
