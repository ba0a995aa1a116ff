#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <vector>

#include "async/event_loop.h"

namespace sluice {

// A server's loops. Passing work between threads can cost more than the work, so they all share the first one's thread
// until that is busy. Then each runs on its own, until one thread would do again.
class LoopTeam {
 public:
  explicit LoopTeam(unsigned size);
  LoopTeam(const LoopTeam&) = delete;
  LoopTeam& operator=(const LoopTeam&) = delete;
  ~LoopTeam() { stop(); }

  void stop();

  [[nodiscard]] const std::vector<EventLoop*>& loops() const { return pointers_; }

  // From the cores that the loops have just used, and how long they have been spread, if they are.
  static bool should_spread(std::optional<Millis> spread_for, double cores);

 private:
  void review();
  void gather();
  [[nodiscard]] std::chrono::nanoseconds time_used() const;

  std::deque<EventLoop> loops_;
  std::vector<EventLoop*> pointers_;

  // Only the first loop touches these.
  std::optional<Instant> spread_at_;
  Instant reviewed_at_;
  std::chrono::nanoseconds used_at_review_{};
  std::chrono::nanoseconds asleep_at_review_{};
};

}  // namespace sluice
