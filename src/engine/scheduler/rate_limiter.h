#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "base/time.h"

namespace sluice {

// Limits the pace of each channel's or branch's messages. It is keyed by name, so that one that empties does not reset
// its limit. A new rate forgives what was spent under the old one.
class RateLimiter {
 public:
  // A channel may have the same name as the branch that it lies in.
  struct Key {
    Key(std::string_view of, bool branch) : name(of), is_branch(branch) {}

    std::string name;
    bool is_branch;

    auto operator<=>(const Key&) const = default;
  };

  // `burst` is how far the pace may run ahead of the rate.
  explicit RateLimiter(Millis burst) : burst_millis_(static_cast<double>(burst.count())) {}

  // How many deliveries there may be now: at least one, unless the key is throttled (see holds).
  [[nodiscard]] std::uint64_t allowance(const Key& key, double per_second, Instant now) const;
  [[nodiscard]] bool holds(const Key& key, double per_second) const;

  // Whether these messages fit in what is left of the burst. Any number fit in a whole burst.
  [[nodiscard]] bool admits(const Key& key, double per_second, std::size_t messages, Instant now) const;

  void spend(const Key& key, double per_second, std::size_t messages, Instant now);
  void refund_one(const Key& key, double per_second, Instant now);
  [[nodiscard]] std::uint64_t memory_bytes() const { return memory_bytes_; }

  [[nodiscard]] Instant next_due() const { return due_.empty() ? never : due_.begin()->first; }

  // Handles the earliest deadline and returns its key, which may no longer be throttled.
  Key advance_one();

 private:
  struct Debt {
    double per_second = 0;
    double paid_at_millis = 0;
    Instant due;  // If held, when the throttling ends. Otherwise, when this entry can be erased.
    bool held = false;
  };

  [[nodiscard]] const Debt* debt_of(const Key& key, double per_second) const;
  [[nodiscard]] double owed_millis(const Key& key, double per_second, Instant now) const;
  void schedule(const Key& key, Debt& debt, bool held);

  double burst_millis_;
  std::map<Key, Debt> debts_;
  std::set<std::pair<Instant, Key>> due_;
  std::uint64_t memory_bytes_ = 0;
};

}  // namespace sluice
