#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/time.h"
#include "schema/selector.h"

namespace sluice {

// Holds channels to their receive rates. It goes by name, so that a channel cannot shed its debt by running empty.
class Pacer {
 public:
  // How many deliveries the channel may have now: at least one, unless it is held.
  [[nodiscard]] std::uint64_t allowance(std::string_view channel, double per_second, Instant now) const;
  [[nodiscard]] bool holds(std::string_view channel) const;

  void spend(const std::string& channel, double per_second, std::size_t deliveries, Instant now);
  void forget(const Selector& selector);

  [[nodiscard]] Instant next_due() const { return due_.empty() ? never : due_.begin()->first; }

  // Handles what is due next, and names the channel, which may no longer be held.
  std::string advance_one();

 private:
  struct Debt {
    double paid_at_millis = 0;
    Instant due;  // When it stops being held, or if it is not, when it can be forgotten.
    bool held = false;
  };

  void schedule(const std::string& channel, Debt& debt, bool held);

  std::map<std::string, Debt, std::less<>> debts_;
  std::set<std::pair<Instant, std::string>> due_;
};

}  // namespace sluice
