#include "engine/scheduler/scheduler.h"

#include <algorithm>

namespace sluice {
namespace {

// How far a channel's virtual time may run ahead of the clock. This bounds how long past use counts against it.
constexpr double lead_millis_max = 60'000;

// A sample is capped at this multiple of the estimate, or at the allowance if that is more, to damp outliers.
constexpr double outlier_factor = 8;
constexpr double outlier_allowance_millis = 100;

// Times come in whole milliseconds. Without a floor, a channel whose messages take 0 ms would never be charged.
constexpr double processing_millis_min = 0.25;

constexpr double channel_smoothing = 1.0 / 4;
constexpr double typical_smoothing = 1.0 / 32;

// Ties are broken by a random offset that is smaller than any charge.
constexpr double nudge_millis_max = 1e-4;
constexpr std::uint64_t nudge_steps = 1 << 16;

// Above every sequence, and still exact in a double.
constexpr double sequences_below = 0x1p52;

double weight_of(const Channel& channel) { return channel.rule->has_weight() ? channel.rule->weight() : 1; }

}  // namespace

void Scheduler::admit(Channel& channel, std::optional<Sequence> waiting_with) {
  channel.node.priority = static_cast<std::uint32_t>(random_.next());
  if (policy_ == Policy::fair && channel.virtual_time > clock_) {
    rank_as_regular(channel);
  } else {
    channel.node.line = newcomers;
    channel.node.rank =
        waiting_with ? static_cast<double>(*waiting_with) - sequences_below : static_cast<double>(++arrivals_);
  }
  tree_.insert(channel);
  add_demand(channel);
}

void Scheduler::dismiss(Channel& channel) {
  remove_demand(channel);
  tree_.erase(channel);
  if (tree_.size() == 0) pick_share_ = 0;  // Resets accumulated rounding error.
}

Channel* Scheduler::pick(const Selector& selector) {
  const ReadyTree::Matches matches = tree_.find(selector);
  if (matches.count == 0) return nullptr;
  switch (policy_) {
    case Policy::random: return &tree_.at(selector, static_cast<std::uint32_t>(random_.below(matches.count)));
    case Policy::fair: return pick_fairly(matches);
    // There are regulars only until a change of policy has reached every channel.
    case Policy::in_turn: return matches.first[newcomers] ? matches.first[newcomers] : matches.first[regulars];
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
  // A prefix selector uses a virtual clock of its own channels, so other consumers' pace does not affect it. No channel
  // starts behind the clock, so one that was passed over cannot catch up at the others' expense.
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
  channel.pick_share = static_cast<float>(weight_of(channel) / expected_millis(channel));
  pick_share_ += channel.pick_share;
  waiting_newcomers_ += channel.node.line == newcomers;
}

void Scheduler::remove_demand(const Channel& channel) {
  pick_share_ -= channel.pick_share;
  waiting_newcomers_ -= channel.node.line == newcomers;
}

double Scheduler::expected_millis(const Channel& channel) const {
  return channel.processing_millis == 0 ? typical_millis_ : channel.processing_millis;
}

}  // namespace sluice
