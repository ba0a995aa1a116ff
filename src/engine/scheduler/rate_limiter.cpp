#include "engine/scheduler/rate_limiter.h"

#include <algorithm>
#include <cmath>

namespace sluice {
namespace {

// A channel may run this far ahead of its rate, which lets high rates be met in batches and with coarse timers.
constexpr double burst_millis = 100;

double millis_of(Instant instant) { return static_cast<double>(to_millis(instant)); }

}  // namespace

std::uint64_t RateLimiter::allowance(std::string_view channel, double per_second, Instant now) const {
  const auto debt = debts_.find(channel);
  const double owed = debt == debts_.end() ? 0 : std::max(0.0, debt->second.paid_at_millis - millis_of(now));
  return 1 + static_cast<std::uint64_t>(std::max(0.0, burst_millis - owed) * per_second / 1000);
}

bool RateLimiter::holds(std::string_view channel) const {
  const auto debt = debts_.find(channel);
  return debt != debts_.end() && debt->second.held;
}

void RateLimiter::spend(const std::string& channel, double per_second, std::size_t deliveries, Instant now) {
  Debt& debt = debts_[channel];
  debt.paid_at_millis =
      std::max(debt.paid_at_millis, millis_of(now)) + static_cast<double>(deliveries) * 1000 / per_second;
  schedule(channel, debt, debt.paid_at_millis - burst_millis > millis_of(now));
}

void RateLimiter::refund_one(const std::string& channel, double per_second, Instant now) {
  const auto found = debts_.find(channel);
  if (found == debts_.end()) return;
  Debt& debt = found->second;
  debt.paid_at_millis = std::max(debt.paid_at_millis - 1000 / per_second, millis_of(now));
  schedule(channel, debt, debt.paid_at_millis - burst_millis > millis_of(now));
}

void RateLimiter::forget(const Selector& selector) {
  for (auto debt = debts_.lower_bound(selector.text()); debt != debts_.end() && matches(selector, debt->first);) {
    due_.erase({debt->second.due, debt->first});
    debt = debts_.erase(debt);
  }
}

std::string RateLimiter::advance_one() {
  std::string channel = std::move(due_.extract(due_.begin()).value().second);
  const auto debt = debts_.find(channel);
  if (debt->second.held) {
    schedule(channel, debt->second, false);
  } else {
    debts_.erase(debt);
  }
  return channel;
}

void RateLimiter::schedule(const std::string& channel, Debt& debt, bool held) {
  due_.erase({debt.due, channel});
  debt.held = held;
  debt.due = from_millis(static_cast<std::int64_t>(std::ceil(debt.paid_at_millis - (held ? burst_millis : 0))));
  due_.emplace(debt.due, channel);
}

}  // namespace sluice
