#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/time.h"

namespace sluice {

// Limits each channel's receive rate. It is keyed by name, so that a channel that empties does not reset its limit.
// A new rate forgives what was spent under the old one.
class RateLimiter {
 public:
  // How many deliveries the channel may have now: at least one, unless it is throttled (see holds).
  [[nodiscard]] std::uint64_t allowance(std::string_view channel, double per_second, Instant now) const;
  [[nodiscard]] bool holds(std::string_view channel, double per_second) const;

  void spend(const std::string& channel, double per_second, std::size_t deliveries, Instant now);
  void refund_one(const std::string& channel, double per_second, Instant now);
  [[nodiscard]] std::uint64_t memory_bytes() const { return memory_bytes_; }

  [[nodiscard]] Instant next_due() const { return due_.empty() ? never : due_.begin()->first; }

  // Handles the earliest deadline and returns its channel, which may no longer be throttled.
  std::string advance_one();

 private:
  struct Debt {
    double per_second = 0;
    double paid_at_millis = 0;
    Instant due;  // If held, when the throttling ends. Otherwise, when this entry can be erased.
    bool held = false;
  };

  [[nodiscard]] const Debt* debt_of(std::string_view channel, double per_second) const;
  void schedule(const std::string& channel, Debt& debt, bool held);

  std::map<std::string, Debt, std::less<>> debts_;
  std::set<std::pair<Instant, std::string>> due_;
  std::uint64_t memory_bytes_ = 0;
};

}  // namespace sluice
