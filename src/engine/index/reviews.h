#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/selector_map.h"

namespace sluice {

// Counts the changes to a partition that can affect many channels at once: rules, purges and the scheduling policy.
using Version = std::uint32_t;

// The passes that are under way over a partition's channels. A change takes effect at once, since a channel catches up
// with it when next used. A pass only brings it, a step at a time, to the channels that nobody uses.
class Reviews {
 public:
  struct Pass {
    std::string next;       // The channel to resume at.
    bool again = false;     // Another change came after the pass began.
    Version purged_at = 0;  // The matching channels of an older version are gone.
  };

  [[nodiscard]] bool empty() const { return order_.empty(); }
  [[nodiscard]] bool purging() const { return purges_ != 0; }

  // A pass that is under way keeps its place, so that frequent changes cannot keep it from the last channels.
  void begin(const Selector& selector, Version purged_at) {
    const bool under_way = passes_.find(selector) != nullptr;
    if (!under_way) order_.push_back(selector);
    Pass& pass = passes_[selector];
    pass.again = under_way && !pass.next.empty();
    if (purged_at == 0) return;
    purges_ += pass.purged_at == 0;
    pass.purged_at = purged_at;
  }

  // The newest pass goes first, so that a small change never waits for a large one.
  [[nodiscard]] const Selector& selector() const { return order_.back(); }
  [[nodiscard]] std::string& next() { return passes_[selector()].next; }

  void reach_end() {
    Pass& pass = passes_[selector()];
    pass.next.clear();
    if (std::exchange(pass.again, false)) return;
    purges_ -= pass.purged_at != 0;
    passes_.erase(selector());
    order_.pop_back();
  }

  [[nodiscard]] bool purged(std::string_view channel, Version version) const {
    return purging() && passes_.first_match(channel, [&](const Pass& pass) { return pass.purged_at > version; });
  }

 private:
  SelectorMap<Pass> passes_;
  std::vector<Selector> order_;
  std::size_t purges_ = 0;
};

}  // namespace sluice
