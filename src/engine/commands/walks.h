#pragma once

#include <algorithm>
#include <string_view>

#include "engine/index/partition.h"

// Passes over a partition's channels or messages that can stop, and resume in a later command.

namespace sluice {

inline Partition::Channels::const_iterator resume(Partition& partition, const Selector& selector,
                                                  std::string_view from) {
  if (from.empty()) return partition.first_match(selector);
  return partition.channels().lower_bound(from);
}

// These return the lowest sequence above `after`, or 0 if there is none.
inline Sequence next_in(const Channel& channel, Sequence after) {
  const auto ready = channel.ready.upper_bound(after);
  const auto hidden = channel.hidden.upper_bound(after);
  if (ready == channel.ready.end()) return hidden == channel.hidden.end() ? 0 : *hidden;
  return hidden == channel.hidden.end() ? *ready : std::min(*ready, *hidden);
}

inline Sequence next_in(const Partition& partition, Sequence after) {
  const auto next = partition.messages().upper_bound(after);
  return next == partition.messages().end() ? 0 : next->first;
}

// Calls `visit(sequence, message)` on the selected messages after `after`, oldest first, until it returns false for one
// that it had no room for. It may change the message, or move it out. Returns where to resume, or 0 at the end.
template <class Visit>
Sequence walk_messages(const Partition& partition, const Selector& selector, Sequence after, Visit visit) {
  constexpr int steps_max = 10'000;
  for (int steps = 0;; ++steps) {
    const bool exact = selector.kind() == Selector::EXACT;
    const Channel* channel = exact ? partition.find_channel(selector.text()) : nullptr;
    const Sequence next = !exact ? next_in(partition, after) : channel ? next_in(*channel, after) : 0;
    if (next == 0) return 0;
    if (steps == steps_max) return after;
    Message* message = partition.find(next);
    if (message && matches(selector, message->channel->name) && !visit(next, *message)) return after;
    after = next;
  }
}

}  // namespace sluice
