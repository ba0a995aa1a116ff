#pragma once

#include <utility>

#include "async/loop.h"

namespace sluice {

// Tells a waiting operation to give up. It belongs to one loop, and serves one operation at a time.
class Cancellation {
 public:
  enum class Reason {
    none,
    stopping,  // The client is still connected, so answer it now.
    hung_up,   // The client has disconnected.
  };

  [[nodiscard]] bool cancelled() const { return reason_ != Reason::none; }
  [[nodiscard]] bool hung_up() const { return reason_ == Reason::hung_up; }

  void cancel(Reason reason) {
    if (!hung_up()) reason_ = reason;
    if (Job job = std::exchange(on_cancel_, nullptr)) job();
  }

  // Runs `job` if a cancellation arrives while the scope lasts. Check cancelled() first.
  class Scope {
   public:
    Scope(Cancellation& cancellation, Job job) : cancellation_(cancellation) {
      cancellation_.on_cancel_ = std::move(job);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { cancellation_.on_cancel_ = nullptr; }

   private:
    Cancellation& cancellation_;
  };

 private:
  Reason reason_ = Reason::none;
  Job on_cancel_;
};

}  // namespace sluice
