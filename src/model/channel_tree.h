#pragma once

#include <cstddef>
#include <string_view>

#include <boost/container/static_vector.hpp>

#include "model/selector_map.h"

// On a queue with a separator, channel ids form a tree. With "/", the channel free/acme/order-7 lies in the branch
// free/acme/, which lies in the branch free/. Without a separator, every channel is at the top level.

namespace sluice {

constexpr std::size_t channel_levels_max = 4;

// A channel, or one of the branches above it.
struct Level {
  std::string_view name;         // From the top, so a branch's name ends with the separator.
  std::size_t parent_bytes = 0;  // How much of the name is its parent's.
  bool is_branch = false;
};

// From the top level down to the channel itself. The names point into `channel`.
using Path = boost::container::static_vector<Level, channel_levels_max>;
Path path_of(std::string_view channel, std::string_view separator);

// The innermost branch that holds everything that the selector can match. Empty if there is none.
std::string_view branch_of(const Selector& selector, std::string_view separator);

// The rule that binds this level, or null: the one on its exact name, or else on the longest prefix that selects it
// among its siblings. So "free/" binds that branch, and "free/*" binds each of its children.
template <class Rule>
const Rule* rule_at(const SelectorMap<Rule>& rules, const Level& level) {
  if (level.name.empty() || rules.empty()) return nullptr;
  const bool named_as_its_branch = level.name.size() == level.parent_bytes;
  if (const Rule* exact = named_as_its_branch ? nullptr : rules.exact(level.name)) return exact;
  return rules.longest_prefix(level.name.substr(0, level.name.size() - level.is_branch), level.parent_bytes);
}

}  // namespace sluice
