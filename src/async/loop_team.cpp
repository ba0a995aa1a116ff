#include "async/loop_team.h"

#include <future>
#include <ranges>
#include <string>

namespace sluice {
namespace {

constexpr Millis review_interval{100};

// In cores. The same load takes a quarter more once it is spread, so one thread may do for a little over one core.
constexpr double spread_above = 0.95;
constexpr double gather_below = 1.15;

// A load between those two is gathered on trial, and no more often than this.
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
  const std::chrono::nanoseconds used = time_used();
  const double cores = std::chrono::duration<double>(used - std::exchange(used_at_review_, used)) /
                       (now - std::exchange(reviewed_at_, now));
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
