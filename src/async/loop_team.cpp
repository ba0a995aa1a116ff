#include "async/loop_team.h"

#include <future>
#include <ranges>
#include <string>

namespace sluice {
namespace {

constexpr Millis review_interval{250};

// In cores. The same work costs up to a third more once it is spread, so only a thread that is quite full gains by it.
constexpr double spread_above = 0.95;
constexpr double gather_below = 1;

// So that a load which comes in bursts does not move the loops for each.
constexpr Millis spread_time_min{500};

}  // namespace

LoopTeam::LoopTeam(unsigned size) {
  for (unsigned index = 0; index < size; ++index)
    pointers_.push_back(&loops_.emplace_back("loop-" + std::to_string(index)));
  if (size == 1) return;
  loops_.front().post([this] {
    reviewed_at_ = loops_.front().now();
    gather();
    loops_.front().after_each_turn([this] { review(); });
  });
}

void LoopTeam::stop() {
  if (std::exchange(pointers_, {}).empty()) return;
  std::promise<void> unwatched;
  const std::future<void> future = unwatched.get_future();
  loops_.front().post([this, unwatched = std::move(unwatched)]() mutable {
    loops_.front().after_each_turn(nullptr);
    unwatched.set_value();
  });
  future.wait();
  for (EventLoop& loop : loops_ | std::views::reverse) loop.stop();
}

void LoopTeam::review() {
  const Instant now = loops_.front().now();
  if (now < reviewed_at_ + review_interval) return;
  const std::chrono::duration<double> elapsed = now - std::exchange(reviewed_at_, now);
  const std::chrono::nanoseconds used = time_used();
  const std::chrono::nanoseconds asleep = loops_.front().time_asleep();
  const double used_cores = (used - std::exchange(used_at_review_, used)) / elapsed;
  const double awake_share = 1 - (asleep - std::exchange(asleep_at_review_, asleep)) / elapsed;
  // A thread that other guests or processes delay is full before it has used a whole core.
  const double cores = spread_at_ ? used_cores : awake_share;
  const bool spread = should_spread(spread_at_ ? std::optional(now - *spread_at_) : std::nullopt, cores);
  if (spread == spread_at_.has_value()) return;
  if (!spread) return gather();
  spread_at_ = now;
  loops_.front().dismiss_guests();
}

bool LoopTeam::should_spread(std::optional<Millis> spread_for, double cores) {
  return spread_for ? cores >= gather_below || *spread_for < spread_time_min : cores > spread_above;
}

void LoopTeam::gather() {
  spread_at_.reset();
  for (EventLoop& guest : loops_ | std::views::drop(1)) loops_.front().invite(guest);
}

std::chrono::nanoseconds LoopTeam::time_used() const {
  std::chrono::nanoseconds total{};
  for (const EventLoop& loop : loops_) total += loop.thread_time();
  return total;
}

}  // namespace sluice
