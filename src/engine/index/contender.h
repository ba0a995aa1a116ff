#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "engine/index/reviews.h"
#include "engine/index/traffic.h"
#include "schema/stored/settings.pb.h"

namespace sluice {

struct Branch;
struct Contender;

// The scheduler's two wait lists. Fair scheduling favours newcomers: those newly ready, with no recent charge.
enum Line : std::uint8_t { newcomers, regulars };

// The rank of a contender in a line that it does not stand in.
constexpr double unranked = HUGE_VAL;

// Aggregates over a set of contenders, from which the scheduler picks.
struct Summary {
  std::uint32_t count = 0;
  double latest_pick = 0;             // The highest picked_at.
  std::array<Contender*, 2> first{};  // The lowest-ranked contender of each Line, or null.
  // Copies of their ranks: reading the contenders would cost two more cache misses at each level of the tree.
  std::array<double, 2> first_rank{unranked, unranked};
};

// A contender's place in a ReadyTree.
struct TreeNode {
  Summary subtree;  // Its count is 0 while the contender is out of the tree.
  Contender* parent = nullptr;
  Contender* left = nullptr;
  Contender* right = nullptr;
  std::array<double, 2> rank{unranked, unranked};  // In each Line.
  std::uint32_t heap_key = 0;                      // Random, which keeps the tree balanced.
};

// A channel or a branch: what a rule binds, and what the scheduler picks among its siblings.
struct Contender {
  // First, so that a walk of the scheduler's tree finds a subtree's summary in one cache line, and all else in the
  // next.
  double picked_at = 0;  // In virtual time.
  TreeNode node;

  std::string name;          // Empty for the messages that have no channel.
  Branch* branch = nullptr;  // The one that it lies in. Null at the top level.
  const pb::Rule* rule = &pb::Rule::default_instance();
  Version version = 0;  // The partition's, when this last caught up with it. If older, `rule` may dangle.
  bool is_branch = false;

  // The rest of the scheduler's state. None of it is logged.
  std::uint8_t priority = 0;       // Its rule's, when it was last admitted.
  std::uint8_t backlog_class = 0;  // Of a newcomer: 0 with one ready message, and one more for each doubling.
  double virtual_time = 0;         // When it is next due to be picked.
  float processing_millis = 0;     // A moving average. 0 until a message is deleted or released.
  float pick_share = 0;            // Weight / processing time.

  FadingSum consumer_millis;

  // Whether it stands among its siblings with a deliverable message. A branch above may still hold it back.
  [[nodiscard]] bool scheduled() const { return node.subtree.count != 0; }
  [[nodiscard]] bool stands_in(Line line) const { return node.rank[line] != unranked; }
};

}  // namespace sluice
