#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "broker/backend.h"

namespace sluice {

// Commands for the partitions that can hold a channel of this selector.
inline std::vector<pb::Command> commands_for(const Queue& queue, const Selector& selector) {
  if (const auto only = queue.only_partition_of(selector)) return {command_for(queue, *only)};
  std::vector<pb::Command> commands;
  commands.reserve(queue.partitions());
  for (std::uint32_t index = 0; index < queue.partitions(); ++index) commands.push_back(command_for(queue, index));
  return commands;
}

// Splits the entries of one call among partitions, and finds each entry's result again.
class Scatter {
 public:
  explicit Scatter(const Queue& queue) : queue_(queue) {}

  // Returns the partition's command. The caller must add exactly one entry to it, the call's next.
  pb::Command& command_of_next(std::uint32_t partition) {
    const auto command = std::find_if(commands_.begin(), commands_.end(), [&](const pb::Command& candidate) {
      return index_of(candidate.partition()) == partition;
    });
    const auto at = static_cast<std::size_t>(command - commands_.begin());
    if (command == commands_.end()) {
      commands_.push_back(command_for(queue_, partition));
      entry_counts_.push_back(0);
    }
    places_.emplace_back(at, entry_counts_[at]++);
    return commands_[at];
  }

  std::vector<pb::Command> take_commands() { return std::move(commands_); }

  // Which command has the entry, and where in it.
  [[nodiscard]] std::pair<std::uint32_t, int> place_of(std::size_t entry) const { return places_[entry]; }

  [[nodiscard]] const pb::Result& result(const std::vector<pb::Reply>& replies, std::size_t entry) const {
    return replies[places_[entry].first].results(places_[entry].second);
  }

 private:
  const Queue& queue_;
  std::vector<pb::Command> commands_;
  absl::InlinedVector<int, 4> entry_counts_;
  absl::InlinedVector<std::pair<std::uint32_t, int>, 10> places_;
};

}  // namespace sluice
