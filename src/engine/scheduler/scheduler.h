#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "engine/scheduler/ready_tree.h"

namespace sluice {

// Picks the channel that a receive takes from. docs/channels.md explains the policies.
class Scheduler {
 public:
  enum class Policy {
    random,   // Equal odds.
    fair,     // Equal shares of the consumers' time.
    in_turn,  // In the order that channels became deliverable.
  };

  explicit Scheduler(Random& random) : random_(random) {}

  void set_policy(Policy policy) { policy_ = policy; }

  // Call when the channel gains its first deliverable message, or loses its last. The channels that were waiting when
  // the policy was set go before the later ones, in the order of the message that each is `waiting_with`.
  void admit(Channel& channel, std::optional<Sequence> waiting_with = {});
  void dismiss(Channel& channel);

  [[nodiscard]] std::uint32_t ready_channels() const { return tree_.size(); }
  [[nodiscard]] std::uint32_t waiting_newcomers() const { return waiting_newcomers_; }
  [[nodiscard]] double pick_share() const { return pick_share_; }
  [[nodiscard]] bool has_match(const Selector& selector) const { return tree_.find(selector).count != 0; }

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
  Channel* pick_fairly(const ReadyTree::Matches& matches);
  void rank_as_regular(Channel& channel);
  void add_demand(Channel& channel);
  void remove_demand(const Channel& channel);
  [[nodiscard]] double expected_millis(const Channel& channel) const;

  // Newcomers go first while they have credit, and earn one for each pick of a regular. Over time they therefore get at
  // most half of the picks that both lists compete for.
  static constexpr int newcomer_credit_max = 16;

  Random& random_;
  ReadyTree tree_;
  Policy policy_ = Policy::random;
  std::uint64_t arrivals_ = 0;
  double clock_ = 0;  // The virtual time of the latest pick, in milliseconds of consumers' time.
  std::uint32_t waiting_newcomers_ = 0;
  double pick_share_ = 0;
  double typical_millis_ = 10;
  int newcomer_credit_ = newcomer_credit_max;
};

}  // namespace sluice
