// Plays the scheduler's next picks through without making them. It is only a guess, since consumers' times change.

#include <algorithm>
#include <map>
#include <memory>
#include <queue>

#include <absl/container/flat_hash_set.h>

#include "engine/scheduler/scheduler.h"

namespace sluice {

// The picks among the children of one branch, or at the top level.
class Scheduler::Rehearsal {
 public:
  // What all the levels of one forecast share.
  struct Stage {
    const Scheduler& scheduler;
    std::size_t run = 0;
    std::multimap<const Branch*, const Contender*> returning;  // Under the branch that each lies in.
    std::vector<Sequence> sequences;
  };

  // `count` is how many of the forecast's messages are likely to come from here.
  Rehearsal(Stage& stage, const Branch* branch, const Selector& selector, std::size_t count)
      : stage_(stage),
        branch_(branch),
        selector_(selector),
        count_(count),
        lanes_(stage.scheduler.children_of(branch).lanes) {}

  // Adds the messages of the next pick to the stage. Returns false if there is none.
  bool pick() {  // NOLINT(misc-no-recursion): the tree has four levels.
    while (has_turn() || enter_next_lane()) {
      Turn turn = next_turn();
      if (!take(turn)) continue;
      clock_ = fair() ? std::max(clock_, turn.due) : clock_ + 1;
      turn.due = clock_ + (fair() ? static_cast<double>(stage_.run) * millis_per_message(*turn.contender) : 0);
      later_.push(turn);
      return true;
    }
    return false;
  }

 private:
  struct Turn {
    const Contender* contender = nullptr;
    double due = 0;
    Sequence last_taken = 0;     // From a channel.
    Rehearsal* below = nullptr;  // Of a branch.

    bool operator<(const Turn& other) const { return due > other.due; }  // The earliest is on top of a heap.
  };

  [[nodiscard]] bool fair() const { return stage_.scheduler.policy_ == Policy::fair; }

  bool enter_next_lane() {
    while (lanes_entered_ < lanes_.size()) {
      const Lane& lane = lanes_[lanes_entered_++];
      const ReadyTree::Matches matches = lane.tree.find(selector_);
      const bool random = stage_.scheduler.policy_ == Policy::random;
      if (random && matches.count * stage_.run > count_) break;
      count_for_each_ = random ? count_ / std::max(matches.count, 1U) : count_;
      clock_ = selector_.kind() == Selector::PREFIX ? matches.latest_pick : lane.clock;
      lines_[newcomers].emplace(lane.tree, selector_, newcomers);
      lines_[regulars].emplace(lane.tree, selector_, regulars);
      for (auto [next, end] = stage_.returning.equal_range(branch_); next != end; ++next) {
        const Contender* contender = next->second;
        if (contender->priority == lane.priority) later_.push({contender, fair() ? contender->virtual_time : clock_});
      }
      if (has_turn()) return true;
    }
    lanes_entered_ = lanes_.size();
    return false;
  }

  // One that stands in both lines has its turn from whichever reaches it first.
  const Contender* front_of(Line line) {
    if (!lines_[line]) return nullptr;
    while (started_.contains(lines_[line]->front())) lines_[line]->pop();
    return lines_[line]->front();
  }

  bool has_turn() { return front_of(newcomers) || front_of(regulars) || !later_.empty(); }

  Turn next_turn() {
    const bool newcomer_first = !fair() || turns_++ % 2 == 0;
    const Contender* regular = front_of(regulars);
    if (front_of(newcomers) && (newcomer_first || (!regular && later_.empty()))) return {&start(newcomers)};
    if (regular && (later_.empty() || regular->node.rank[regulars] <= later_.top().due))
      return {&start(regulars), regular->node.rank[regulars]};
    const Turn turn = later_.top();
    later_.pop();
    return turn;
  }

  const Contender& start(Line line) {
    const Contender& contender = lines_[line]->pop();
    if (contender.stands_in(newcomers) && contender.stands_in(regulars)) started_.insert(&contender);
    return contender;
  }

  bool take(Turn& turn) {  // NOLINT(misc-no-recursion)
    if (turn.contender->is_branch) {
      const auto* branch = static_cast<const Branch*>(turn.contender);
      if (!turn.below) {
        below_.push_back(std::make_unique<Rehearsal>(stage_, branch, Selector::default_instance(), count_for_each_));
        turn.below = below_.back().get();
      }
      return turn.below->pick();
    }
    const absl::btree_set<Sequence>& ready = static_cast<const Channel*>(turn.contender)->ready;
    std::size_t taken = 0;
    for (auto next = ready.upper_bound(turn.last_taken); taken < stage_.run && next != ready.end(); ++taken)
      stage_.sequences.push_back(turn.last_taken = *next++);
    return taken != 0;
  }

  // From the share, and not from the rule's weight, since the rule of a contender that awaits review may be gone.
  [[nodiscard]] double millis_per_message(const Contender& contender) const {
    return contender.pick_share > 0 ? 1 / double{contender.pick_share} : stage_.scheduler.expected_millis(contender);
  }

  Stage& stage_;
  const Branch* branch_;
  const Selector& selector_;
  std::size_t count_;
  std::size_t count_for_each_ = 0;
  std::span<const Lane> lanes_;
  std::size_t lanes_entered_ = 0;
  std::array<std::optional<RankOrder>, 2> lines_;
  absl::flat_hash_set<const Contender*> started_;
  std::priority_queue<Turn> later_;
  std::vector<std::unique_ptr<Rehearsal>> below_;
  double clock_ = 0;
  int turns_ = 0;
};

std::vector<Sequence> Scheduler::forecast(const Selector& selector, std::size_t count, std::size_t run,
                                          std::span<const Channel* const> returning) const {
  const std::optional<Branch*> start = start_of(selector);
  if (!start) return {};
  Rehearsal::Stage stage{*this, run};
  absl::flat_hash_set<const Contender*> noted;
  for (const Channel* channel : returning) {
    for (const Contender* level = channel; level && noted.insert(level).second; level = level->branch) {
      if (!level->scheduled()) stage.returning.emplace(level->branch, level);
    }
  }
  Rehearsal rehearsal(stage, *start, selector, count);
  for (bool more = true; more && stage.sequences.size() < count;) more = rehearsal.pick();
  return std::move(stage.sequences);
}

}  // namespace sluice
