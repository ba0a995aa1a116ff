#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "engine/rig.h"

namespace sluice {

// What the separator and the rules must mean, said as plainly as possible.
class RuleModel {
 public:
  // A channel, or a branch above it.
  struct Node {
    std::string parent;
    std::string own;  // A branch's ends with the separator.
    bool is_branch = false;

    [[nodiscard]] std::string name() const { return parent + own; }
    friend auto operator<=>(const Node&, const Node&) = default;
  };

  static constexpr double sends_per_second = 2;  // Of every rule that limits sends.

  char separator = 0;
  std::map<std::string, pb::Rule> by_selector;

  [[nodiscard]] std::vector<Node> levels_of(const std::string& channel) const {
    std::vector<Node> levels(1);
    for (const char next : channel) {
      levels.back().own += next;
      if (next != separator || levels.size() == 4) continue;
      levels.back().is_branch = true;
      levels.push_back({levels.back().name()});
    }
    return levels;
  }

  [[nodiscard]] pb::Rule rule_of(const Node& node) const {
    if (node.name().empty()) return {};
    if (!node.own.empty() && by_selector.contains(node.name())) return by_selector.at(node.name());
    for (std::string own = node.own.substr(0, node.own.size() - node.is_branch);; own.pop_back()) {
      if (by_selector.contains(node.parent + own + '*')) return by_selector.at(node.parent + own + '*');
      if (own.empty()) return {};
    }
  }

  // Whether the first channel has the higher priority, at the level where their paths part.
  [[nodiscard]] bool outranks(const std::string& first, const std::string& second) const {
    const std::vector<Node> firsts = levels_of(first);
    const std::vector<Node> seconds = levels_of(second);
    const auto [one, other] = std::ranges::mismatch(firsts, seconds);
    return one != firsts.end() && rule_of(*one).priority() > rule_of(*other).priority();
  }

  // No level may run more than a second ahead of its rate.
  [[nodiscard]] bool may_send(const std::string& channel, Instant now) const {
    return std::ranges::all_of(levels_of(channel), [&](const Node& level) {
      return !rule_of(level).has_sends_per_second_max() || paid_after_one_more(level, now) <= now + 1s;
    });
  }

  void note_send(const std::string& channel, Instant now) {
    for (const Node& level : levels_of(channel)) {
      if (rule_of(level).has_sends_per_second_max()) paid_at_[key_of(level)] = paid_after_one_more(level, now);
    }
  }

  void forget_sends() { paid_at_.clear(); }

 private:
  static std::pair<std::string, bool> key_of(const Node& node) { return {node.name(), node.is_branch}; }

  [[nodiscard]] Instant paid_after_one_more(const Node& node, Instant now) const {
    return (paid_at_.contains(key_of(node)) ? std::max(now, paid_at_.at(key_of(node))) : now) + 500ms;
  }

  std::map<std::pair<std::string, bool>, Instant> paid_at_;
};

}  // namespace sluice
