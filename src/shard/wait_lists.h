#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/index/partition.h"
#include "model/selector_map.h"

namespace sluice {

// The polls that wait on one partition, in a line for each selector. A line whose message is held back by a branch's
// rule is also listed under that branch. So when the branch opens, the other lines within it need no visit.
class WaitLists {
 public:
  struct Waiter {
    std::uint64_t poll = 0;
    std::uint64_t arrival = 0;
  };
  using Place = std::list<Waiter>::iterator;

  [[nodiscard]] bool empty() const { return lines_.empty(); }

  Place add(const Selector& selector, std::uint64_t poll);
  void remove(const Selector& selector, Place place);

  // Lists the selector's line last under the branch, or under none if `branch` is empty. The line may be gone.
  void hold(const Selector& selector, std::string_view branch);

  // The poll to serve next: the first of the most specific line that matches. For a branch it is the first of a held
  // line instead, if that has waited longer or `only_held` is set.
  [[nodiscard]] std::optional<std::uint64_t> next_for(const Awakened& awakened, bool only_held) const;

  // The first poll of each line that matches it, or is held by it.
  [[nodiscard]] std::vector<std::uint64_t> all_for(const Awakened& awakened) const;

 private:
  struct WaitLine;
  using Held = std::map<std::string, std::list<const WaitLine*>, std::less<>>;

  struct WaitLine {
    std::list<Waiter> waiters;
    bool exact = false;
    std::optional<Held::iterator> held_by;
    std::list<const WaitLine*>::iterator place_among_held;

    // An exact selector with a branch's name is for one channel in that branch.
    [[nodiscard]] bool covers(const Awakened& awakened) const { return !exact || !awakened.is_branch; }
  };

  void release(WaitLine& line);

  SelectorMap<WaitLine> lines_;
  Held held_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace sluice
