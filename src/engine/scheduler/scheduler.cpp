#include "engine/scheduler.h"

#include <algorithm>

namespace sluice {
namespace {

// How far a channel may run ahead of the clock, and so the longest that its past can count.
constexpr double lead_millis_max = 60'000;

// One job counts as at most this many times the estimate, or the allowance if that is more, so an outlier costs little.
constexpr double outlier_factor = 8;
constexpr double outlier_allowance_millis = 100;

// Times come in whole milliseconds. The floor keeps a channel of instant jobs from being free.
constexpr double processing_millis_min = 0.25;

constexpr double channel_smoothing = 1.0 / 4;
constexpr double typical_smoothing = 1.0 / 32;

// Ties fall at random, by a nudge below the smallest possible charge.
constexpr double nudge_millis_max = 1e-4;
constexpr std::uint64_t nudge_steps = 1 << 16;

double weight_of(const Channel& channel) { return channel.rule->has_weight() ? channel.rule->weight() : 1; }

}  // namespace

void Scheduler::admit(Channel& channel) {
  channel.node.priority = static_cast<std::uint32_t>(random_.next());
  if (policy_ == Policy::fair && channel.virtual_time > clock_) {
    rank_as_regular(channel);
  } else {
    channel.node.line = newcomers;
    channel.node.rank = static_cast<double>(++arrivals_);
  }
  tree_.insert(channel);
  add_demand(channel);
}

void Scheduler::dismiss(Channel& channel) {
  remove_demand(channel);
  tree_.erase(channel);
  if (tree_.size() == 0) picks_owed_ = 0;  // Sheds the rounding errors.
}

void Scheduler::abandon_all() {
  tree_.abandon_all();
  waiting_newcomers_ = 0;
  picks_owed_ = 0;
}

Channel* Scheduler::pick(const Selector& selector) {
  const ReadyTree::Matches matches = tree_.find(selector);
  if (matches.count == 0) return nullptr;
  switch (policy_) {
    case Policy::random: return &tree_.at(selector, static_cast<std::uint32_t>(random_.below(matches.count)));
    case Policy::fair: return pick_fairly(matches);
    case Policy::in_turn: return matches.first[newcomers];
  }
  return nullptr;
}

Channel* Scheduler::pick_fairly(const ReadyTree::Matches& matches) {
  const auto [newcomer, regular] = matches.first;
  if (!newcomer || !regular) {
    if (regular) newcomer_credit_ = std::min(newcomer_credit_ + 1, newcomer_credit_max);
    return newcomer ? newcomer : regular;
  }
  const bool newcomers_turn = newcomer_credit_ > 0;
  newcomer_credit_ += newcomers_turn ? -1 : 1;
  return newcomers_turn ? newcomer : regular;
}

void Scheduler::charge(Channel& channel, const Selector& selector, std::size_t deliveries) {
  // A consumer that names its channel takes no time from any other.
  if (policy_ != Policy::fair || selector.kind() == Selector::EXACT) return;
  // A prefix's consumers keep time among their own channels, whatever pace others set. Nobody starts behind the clock:
  // a channel that was passed over gets no claim to catch up at the others' expense.
  const double clock = selector.kind() == Selector::PREFIX ? tree_.find(selector).latest_pick : clock_;
  const double cost = static_cast<double>(deliveries) * expected_millis(channel) / weight_of(channel);
  channel.picked_at = std::max(channel.virtual_time, clock);
  channel.virtual_time = channel.picked_at + std::min(cost, lead_millis_max);
  clock_ = std::max(clock_, channel.picked_at);
  remove_demand(channel);
  rank_as_regular(channel);
  add_demand(channel);
  ReadyTree::reranked(channel);
}

void Scheduler::observe(Channel& channel, Millis processing) {
  const double expected = expected_millis(channel);
  const double sample = std::clamp(static_cast<double>(processing.count()), processing_millis_min,
                                   std::max(expected * outlier_factor, outlier_allowance_millis));
  const bool first = channel.processing_millis == 0;
  channel.processing_millis = static_cast<float>(first ? sample : expected + (sample - expected) * channel_smoothing);
  typical_millis_ += (sample - typical_millis_) * typical_smoothing;
}

void Scheduler::rank_as_regular(Channel& channel) {
  channel.node.line = regulars;
  channel.node.rank =
      channel.virtual_time + nudge_millis_max * static_cast<double>(random_.below(nudge_steps)) / nudge_steps;
}

void Scheduler::add_demand(Channel& channel) {
  channel.picks_owed = static_cast<float>(weight_of(channel) / expected_millis(channel));
  picks_owed_ += channel.picks_owed;
  waiting_newcomers_ += channel.node.line == newcomers;
}

void Scheduler::remove_demand(const Channel& channel) {
  picks_owed_ -= channel.picks_owed;
  waiting_newcomers_ -= channel.node.line == newcomers;
}

double Scheduler::expected_millis(const Channel& channel) const {
  return channel.processing_millis == 0 ? typical_millis_ : channel.processing_millis;
}

}  // namespace sluice
