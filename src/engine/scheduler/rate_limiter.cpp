#include "engine/scheduler/rate_limiter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/index/memory_costs.h"

namespace sluice {
namespace {

// A channel may run this far ahead of its rate, which lets high rates be met in batches and with coarse timers.
constexpr double burst_millis = 100;

double millis_of(Instant instant) { return static_cast<double>(to_millis(instant)); }

}  // namespace

const RateLimiter::Debt* RateLimiter::debt_of(std::string_view channel, double per_second) const {
  const auto debt = debts_.find(channel);
  return debt != debts_.end() && debt->second.per_second == per_second ? &debt->second : nullptr;
}

std::uint64_t RateLimiter::allowance(std::string_view channel, double per_second, Instant now) const {
  const Debt* debt = debt_of(channel, per_second);
  const double owed = debt ? std::max(0.0, debt->paid_at_millis - millis_of(now)) : 0;
  return 1 + static_cast<std::uint64_t>(std::max(0.0, burst_millis - owed) * per_second / 1000);
}

bool RateLimiter::holds(std::string_view channel, double per_second) const {
  const Debt* debt = debt_of(channel, per_second);
  return debt && debt->held;
}

void RateLimiter::spend(const std::string& channel, double per_second, std::size_t deliveries, Instant now) {
  const auto [entry, is_new] = debts_.try_emplace(channel);
  if (is_new) memory_bytes_ += memory_of_debt(channel);
  Debt& debt = entry->second;
  if (std::exchange(debt.per_second, per_second) != per_second) debt.paid_at_millis = 0;
  debt.paid_at_millis =
      std::max(debt.paid_at_millis, millis_of(now)) + static_cast<double>(deliveries) * 1000 / per_second;
  schedule(channel, debt, debt.paid_at_millis - burst_millis > millis_of(now));
}

void RateLimiter::refund_one(const std::string& channel, double per_second, Instant now) {
  const auto found = debts_.find(channel);
  if (found == debts_.end() || found->second.per_second != per_second) return;
  Debt& debt = found->second;
  debt.paid_at_millis = std::max(debt.paid_at_millis - 1000 / per_second, millis_of(now));
  schedule(channel, debt, debt.paid_at_millis - burst_millis > millis_of(now));
}

std::string RateLimiter::advance_one() {
  std::string channel = std::move(due_.extract(due_.begin()).value().second);
  const auto debt = debts_.find(channel);
  if (debt->second.held) {
    schedule(channel, debt->second, false);
  } else {
    debts_.erase(debt);
    memory_bytes_ -= memory_of_debt(channel);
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
