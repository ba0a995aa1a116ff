#include "engine/scheduler/rate_limiter.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/index/memory_costs.h"

namespace sluice {
namespace {

// Covers the rounding in a sum of many small costs.
constexpr double slack_millis = 0.01;

double millis_of(Instant instant) { return static_cast<double>(to_millis(instant)); }

}  // namespace

const RateLimiter::Debt* RateLimiter::debt_of(const Key& key, double per_second) const {
  const auto debt = debts_.find(key);
  return debt != debts_.end() && debt->second.per_second == per_second ? &debt->second : nullptr;
}

double RateLimiter::owed_millis(const Key& key, double per_second, Instant now) const {
  const Debt* debt = debt_of(key, per_second);
  return debt ? std::max(0.0, debt->paid_at_millis - millis_of(now)) : 0;
}

std::uint64_t RateLimiter::allowance(const Key& key, double per_second, Instant now) const {
  const double left = std::max(0.0, burst_millis_ - owed_millis(key, per_second, now));
  return 1 + static_cast<std::uint64_t>(left * per_second / 1000);
}

bool RateLimiter::admits(const Key& key, double per_second, std::size_t messages, Instant now) const {
  const double owed = owed_millis(key, per_second, now);
  return owed == 0 || owed + static_cast<double>(messages) * 1000 / per_second <= burst_millis_ + slack_millis;
}

bool RateLimiter::holds(const Key& key, double per_second) const {
  const Debt* debt = debt_of(key, per_second);
  return debt && debt->held;
}

void RateLimiter::spend(const Key& key, double per_second, std::size_t messages, Instant now) {
  const auto [entry, is_new] = debts_.try_emplace(key);
  if (is_new) memory_bytes_ += memory_of_debt(key.name);
  Debt& debt = entry->second;
  if (std::exchange(debt.per_second, per_second) != per_second) debt.paid_at_millis = 0;
  debt.paid_at_millis =
      std::max(debt.paid_at_millis, millis_of(now)) + static_cast<double>(messages) * 1000 / per_second;
  schedule(key, debt, debt.paid_at_millis - burst_millis_ > millis_of(now));
}

void RateLimiter::refund_one(const Key& key, double per_second, Instant now) {
  const auto found = debts_.find(key);
  if (found == debts_.end() || found->second.per_second != per_second) return;
  Debt& debt = found->second;
  debt.paid_at_millis = std::max(debt.paid_at_millis - 1000 / per_second, millis_of(now));
  schedule(key, debt, debt.paid_at_millis - burst_millis_ > millis_of(now));
}

RateLimiter::Key RateLimiter::advance_one() {
  Key key = std::move(due_.extract(due_.begin()).value().second);
  const auto debt = debts_.find(key);
  if (debt->second.held) {
    schedule(key, debt->second, false);
  } else {
    debts_.erase(debt);
    memory_bytes_ -= memory_of_debt(key.name);
  }
  return key;
}

void RateLimiter::schedule(const Key& key, Debt& debt, bool held) {
  due_.erase({debt.due, key});
  debt.held = held;
  debt.due = from_millis(static_cast<std::int64_t>(std::ceil(debt.paid_at_millis - (held ? burst_millis_ : 0))));
  due_.emplace(debt.due, key);
}

}  // namespace sluice
