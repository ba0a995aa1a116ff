#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "engine/index/branches.h"

namespace sluice {

// Picks the channel that a receive takes from: a contender at the top level, and if that is a branch, one of its
// children, and so on. docs/channels.md explains the policies.
class Scheduler {
 public:
  enum class Policy {
    random,   // Equal odds.
    fair,     // Equal shares of the consumers' time.
    in_turn,  // In the order that they became deliverable.
  };

  Scheduler(Random& random, const Branches& branches) : random_(random), branches_(branches) {}

  void set_policy(Policy policy) { policy_ = policy; }

  // Call when the contender gains its first deliverable message, or loses its last. Those that were waiting when the
  // policy was set go before the later ones, in the order of the message that each is `waiting_with`.
  void admit(Contender& contender, std::optional<Sequence> waiting_with = {});
  void dismiss(Contender& contender);

  // Call when a scheduled contender may have more or fewer ready messages than before.
  void note_backlog(Contender& contender) {
    if (policy_ == Policy::fair && contender.stands_in(newcomers)) rerank_by_backlog(contender);
  }

  // These three are of the top level, so that a tenant attracts no polls by using more channels.
  [[nodiscard]] std::uint32_t ready_channels() const { return top_.count; }
  [[nodiscard]] std::uint32_t waiting_newcomers() const { return waiting_newcomers_; }
  [[nodiscard]] double pick_share() const { return pick_share_; }

  [[nodiscard]] bool has_match(const Selector& selector) const;

  // The branch whose rule alone keeps the selector from a message, or the innermost of several. Null if there is none.
  [[nodiscard]] const Branch* blocker(const Selector& selector) const;

  // Whether a child of the branch, or of the top level, has a deliverable message and a higher priority than this.
  [[nodiscard]] bool has_priority_above(const Branch* branch, std::uint32_t priority) const {
    return std::ranges::any_of(children_of(branch).lanes,
                               [&](const Lane& lane) { return lane.priority > priority && lane.tree.size() != 0; });
  }

  // Null if no matching channel has a deliverable message.
  Channel* pick(const Selector& selector);

  // Guesses the next `count` messages to be delivered, if each pick takes `run` of them and the `returning` channels
  // are soon admitted again. Gives none if the picks are random among more channels than that covers.
  [[nodiscard]] std::vector<Sequence> forecast(const Selector& selector, std::size_t count, std::size_t run,
                                               std::span<const Channel* const> returning) const;

  // Accounts for deliveries from the channel just picked.
  void charge(Channel& channel, const Selector& selector, std::size_t deliveries);

  // Records how long a consumer spent on one of the channel's messages.
  void observe(Channel& channel, Millis processing);

 private:
  class Rehearsal;

  // Where a pick under the selector begins: the branch that encloses it, or null for the top level. Nothing if that
  // branch does not exist.
  [[nodiscard]] std::optional<Branch*> start_of(const Selector& selector) const;

  Siblings& children_of(Branch* branch) { return branch ? branch->children : top_; }
  [[nodiscard]] const Siblings& children_of(const Branch* branch) const { return branch ? branch->children : top_; }
  Lane& lane_of(const Contender& contender) { return children_of(contender.branch).lane_of(contender.priority); }

  [[nodiscard]] bool has_match_in(const Branch* branch, const Selector& selector) const;
  Contender* pick_among(Siblings& siblings, const Selector& selector);
  static Contender* pick_fairly(Lane& lane, const ReadyTree::Matches& matches);
  void charge_one(Contender& contender, double millis, const Selector* prefix);

  void rank_by_backlog(Contender& newcomer);
  void rerank_by_backlog(Contender& newcomer);
  double nudged(double virtual_time);
  void add_demand(Contender& contender);
  void remove_demand(const Contender& contender);
  [[nodiscard]] double expected_millis(const Contender& contender) const;

  Random& random_;
  const Branches& branches_;
  Siblings top_;
  Policy policy_ = Policy::random;
  std::uint64_t arrivals_ = 0;
  std::uint32_t waiting_newcomers_ = 0;
  double pick_share_ = 0;
  double typical_millis_ = 10;
};

}  // namespace sluice
