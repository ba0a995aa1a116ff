#include "engine/scheduler/scheduler.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/channel_tree.h"

namespace sluice {
namespace {

// How far a contender's virtual time may run ahead of the clock. This bounds how long past use counts against it.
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

// A newcomer's rank is its place in order of arrival, plus this for each class of backlog. It is exact in a double.
constexpr double sequences_below = 0x1p46;
constexpr double ranks_in_a_class = 2 * sequences_below;
constexpr double arrivals_told_apart = 0x1p24;

// The class of a backlog of 16 or more.
constexpr std::uint8_t flood_class = 4;

std::uint8_t backlog_class_of(const Contender& contender) {
  return static_cast<std::uint8_t>(
      std::min<std::uint64_t>(std::bit_width(totals_of(contender).ready / 2), flood_class));
}

double weight_of(const Contender& contender) { return contender.rule->has_weight() ? contender.rule->weight() : 1; }

bool is_quiet_newcomer(const Contender& contender) {
  return contender.stands_in(newcomers) && contender.backlog_class < flood_class;
}

}  // namespace

void Scheduler::admit(Contender& contender, std::optional<Sequence> waiting_with) {
  const auto priority = static_cast<std::uint8_t>(contender.rule->priority());
  if (std::exchange(contender.priority, priority) != priority) contender.picked_at = contender.virtual_time = 0;
  Lane& lane = lane_of(contender);
  contender.node.heap_key = static_cast<std::uint32_t>(random_.next());
  contender.backlog_class = 0;
  if (policy_ == Policy::fair && contender.virtual_time > lane.clock) {
    contender.node.rank[regulars] = nudged(contender.virtual_time);
  } else {
    contender.node.rank[newcomers] =
        waiting_with ? static_cast<double>(*waiting_with) - sequences_below : static_cast<double>(++arrivals_);
    if (policy_ == Policy::fair) rank_by_backlog(contender);
  }
  lane.tree.insert(contender);
  ++children_of(contender.branch).count;
  add_demand(contender);
}

void Scheduler::dismiss(Contender& contender) {
  remove_demand(contender);
  lane_of(contender).tree.erase(contender);
  --children_of(contender.branch).count;
  if (top_.count == 0) pick_share_ = 0;  // Resets accumulated rounding error.
}

// A contender without history is not quiet if it has a backlog, as every one has after a restart. So newcomers go in
// order of their backlog. One with a backlog stands among the regulars too, as if it had just had a turn, since quiet
// ones might otherwise pass it for ever.
void Scheduler::rank_by_backlog(Contender& newcomer) {
  const std::uint8_t backlog_class = backlog_class_of(newcomer);
  newcomer.node.rank[newcomers] +=
      (backlog_class - std::exchange(newcomer.backlog_class, backlog_class)) * ranks_in_a_class;
  if (backlog_class == 0 || newcomer.stands_in(regulars)) return;
  const double turn = std::min(expected_millis(newcomer) / weight_of(newcomer), lead_millis_max);
  // Ties go in order of arrival, in which the backlogs also lie in memory and in the log.
  const double place = std::fmod(newcomer.node.rank[newcomers], arrivals_told_apart) / arrivals_told_apart;
  newcomer.node.rank[regulars] = lane_of(newcomer).clock + turn + nudge_millis_max * place;
}

void Scheduler::rerank_by_backlog(Contender& newcomer) {
  if (backlog_class_of(newcomer) == newcomer.backlog_class) return;
  remove_demand(newcomer);
  rank_by_backlog(newcomer);
  add_demand(newcomer);
  ReadyTree::reranked(newcomer);
}

std::optional<Branch*> Scheduler::start_of(const Selector& selector) const {
  if (branches_.separator().empty()) return nullptr;
  const std::string_view name = branch_of(selector, branches_.separator());
  if (name.empty()) return nullptr;
  Branch* branch = branches_.find(name);
  return branch ? std::optional(branch) : std::nullopt;
}

bool Scheduler::has_match_in(const Branch* branch, const Selector& selector) const {
  return std::ranges::any_of(children_of(branch).lanes,
                             [&](const Lane& lane) { return lane.tree.find(selector).count != 0; });
}

bool Scheduler::has_match(const Selector& selector) const {
  const std::optional<Branch*> start = start_of(selector);
  return start && !first_closed(*start) && has_match_in(*start, selector);
}

const Branch* Scheduler::blocker(const Selector& selector) const {
  const Branch* start = start_of(selector).value_or(nullptr);
  return start && has_match_in(start, selector) ? first_closed(start) : nullptr;
}

Channel* Scheduler::pick(const Selector& selector) {
  const std::optional<Branch*> start = start_of(selector);
  if (!start || first_closed(*start)) return nullptr;
  Contender* picked = pick_among(children_of(*start), selector);
  while (picked && picked->is_branch) {
    if (selector.kind() == Selector::EXACT) return nullptr;  // A branch of the former separator bears the same name.
    picked = pick_among(static_cast<Branch*>(picked)->children, Selector::default_instance());
  }
  return static_cast<Channel*>(picked);
}

Contender* Scheduler::pick_among(Siblings& siblings, const Selector& selector) {
  for (Lane& lane : siblings.lanes) {
    const ReadyTree::Matches matches = lane.tree.find(selector);
    if (matches.count == 0) continue;
    switch (policy_) {
      case Policy::random: return &lane.tree.at(selector, static_cast<std::uint32_t>(random_.below(matches.count)));
      case Policy::fair: return pick_fairly(lane, matches);
      // There are regulars only until a change of policy has reached every channel.
      case Policy::in_turn: return matches.first[newcomers] ? matches.first[newcomers] : matches.first[regulars];
    }
  }
  return nullptr;
}

Contender* Scheduler::pick_fairly(Lane& lane, const ReadyTree::Matches& matches) {
  const auto [newcomer, regular] = matches.first;
  if (newcomer && (!regular || newcomer == regular)) return newcomer;
  if (newcomer && lane.newcomer_credit > 0) {
    --lane.newcomer_credit;
    return newcomer;
  }
  lane.newcomer_credit = std::min(lane.newcomer_credit + 1, newcomer_credit_max);
  if (regular->stands_in(newcomers)) regular->virtual_time = regular->node.rank[regulars];
  return regular;
}

// A consumer that names a channel or a branch takes no time from that one's siblings, so only the levels below pay.
void Scheduler::charge(Channel& channel, const Selector& selector, std::size_t deliveries) {
  if (policy_ == Policy::random || selector.kind() == Selector::EXACT) return;
  const double millis = static_cast<double>(deliveries) * expected_millis(channel);
  for (Contender* contender = &channel; contender;) {
    Branch* above = contender->branch && !encloses(*contender->branch, selector) ? contender->branch : nullptr;
    if (policy_ == Policy::fair) {
      charge_one(*contender, millis, !above && selector.kind() == Selector::PREFIX ? &selector : nullptr);
    } else if (contender->is_branch && contender->scheduled()) {
      // A group leaves the line with its lease, but its branch may have more.
      dismiss(*contender);
      admit(*contender);
    }
    contender = above;
  }
}

void Scheduler::charge_one(Contender& contender, double millis, const Selector* prefix) {
  // A prefix selector uses a virtual clock of its own contenders, so other consumers' pace does not affect it. None
  // starts behind the clock, so one that was passed over cannot catch up at the others' expense.
  Lane& lane = lane_of(contender);
  contender.picked_at = std::max(contender.virtual_time, prefix ? lane.tree.find(*prefix).latest_pick : lane.clock);
  contender.virtual_time = contender.picked_at + std::min(millis / weight_of(contender), lead_millis_max);
  lane.clock = std::max(lane.clock, contender.picked_at);
  if (!contender.scheduled()) return;  // A dead letter that must wait has filled its last slot since the pick.
  remove_demand(contender);
  contender.node.rank = {unranked, nudged(contender.virtual_time)};
  add_demand(contender);
  ReadyTree::reranked(contender);
}

void Scheduler::observe(Channel& channel, Millis processing) {
  const double sample = std::clamp(static_cast<double>(processing.count()), processing_millis_min,
                                   std::max(expected_millis(channel) * outlier_factor, outlier_allowance_millis));
  for (Contender* contender = &channel; contender; contender = contender->branch) {
    const double average = contender->processing_millis;
    contender->processing_millis =
        static_cast<float>(average == 0 ? sample : average + (sample - average) * channel_smoothing);
  }
  typical_millis_ += (sample - typical_millis_) * typical_smoothing;
}

double Scheduler::nudged(double virtual_time) {
  return virtual_time + nudge_millis_max * static_cast<double>(random_.below(nudge_steps)) / nudge_steps;
}

void Scheduler::add_demand(Contender& contender) {
  contender.pick_share = static_cast<float>(weight_of(contender) / expected_millis(contender));
  if (contender.branch) return;
  pick_share_ += contender.pick_share;
  waiting_newcomers_ += is_quiet_newcomer(contender);
}

void Scheduler::remove_demand(const Contender& contender) {
  if (contender.branch) return;
  pick_share_ -= contender.pick_share;
  waiting_newcomers_ -= is_quiet_newcomer(contender);
}

// A tenant's channels are often new, as when each is one order, and then its own other jobs are the best guide.
double Scheduler::expected_millis(const Contender& contender) const {
  for (const Contender* level = &contender; level; level = level->branch) {
    if (level->processing_millis != 0) return level->processing_millis;
  }
  return typical_millis_;
}

}  // namespace sluice
