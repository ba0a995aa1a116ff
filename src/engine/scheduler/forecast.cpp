// Plays the scheduler's next picks through without making them. It is only a guess, since consumers' times change.

#include <algorithm>
#include <queue>

#include "engine/scheduler/scheduler.h"

namespace sluice {
namespace {

struct Turn {
  const Channel* channel = nullptr;
  double due = 0;
  absl::btree_set<Sequence>::const_iterator next = channel->ready.begin();

  bool operator<(const Turn& other) const { return due > other.due; }  // The earliest is on top of a heap.
};

}  // namespace

std::vector<Sequence> Scheduler::forecast(const Selector& selector, std::size_t count, std::size_t run,
                                          std::span<const Channel* const> returning) const {
  const ReadyTree::Matches matches = tree_.find(selector);
  if (policy_ == Policy::random && matches.count * run > count) return {};
  const bool fair = policy_ == Policy::fair;
  double clock = selector.kind() == Selector::PREFIX ? matches.latest_pick : clock_;
  RankOrder new_line(tree_, selector, newcomers);
  RankOrder regular_line(tree_, selector, regulars);
  std::priority_queue<Turn> later;
  for (const Channel* channel : returning) later.push({channel, fair ? channel->virtual_time : clock});

  // From the share, and not from the rule's weight, since the rule of a channel that awaits review may be gone.
  const auto millis_per_message = [&](const Channel& channel) {
    return channel.pick_share > 0 ? 1 / double{channel.pick_share} : expected_millis(channel);
  };
  const auto next_turn = [&](bool newcomer_first) -> Turn {
    const Channel* regular = regular_line.front();
    if (new_line.front() && (newcomer_first || (!regular && later.empty()))) return {&new_line.pop()};
    if (regular && (later.empty() || regular->node.rank <= later.top().due))
      return {&regular_line.pop(), regular->node.rank};
    Turn turn = later.top();
    later.pop();
    return turn;
  };

  std::vector<Sequence> sequences;
  for (int turns = 0; sequences.size() < count && (new_line.front() || regular_line.front() || !later.empty());) {
    Turn turn = next_turn(!fair || turns++ % 2 == 0);
    const auto end = turn.channel->ready.end();
    for (std::size_t taken = 0; taken < run && turn.next != end; ++taken) sequences.push_back(*turn.next++);
    clock = fair ? std::max(clock, turn.due) : clock + 1;
    turn.due = clock + (fair ? static_cast<double>(run) * millis_per_message(*turn.channel) : 0);
    if (turn.next != end) later.push(turn);
  }
  return sequences;
}

}  // namespace sluice
