#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include <absl/container/btree_set.h>

#include "base/ids.h"
#include "base/time.h"
#include "engine/index/reviews.h"
#include "engine/index/traffic.h"
#include "schema/stored/settings.pb.h"

namespace sluice {

struct Channel;

// delayed --due--> ready --receive--> leased --delete--> gone
//                    ^---lapse or release---'
// Retention, a purge or a move takes a message from any state. Kept to 56 bytes: there is one for each stored message.
struct Message {
  Channel* channel = nullptr;
  Instant retained_from;
  Instant hidden_until;  // The epoch when ready.
  Instant first_received_at;
  BodyPlace body;
  std::uint32_t size = 0;
  std::uint32_t receives = 0;
  std::uint16_t receives_here = 0;  // Without those of the queues that a dead letter came through. It stops at 65,535.
  bool backdated = false;           // A dead letter whose retention began before it arrived here.

  [[nodiscard]] bool ready() const { return hidden_until == Instant{}; }
  [[nodiscard]] bool delayed() const { return !ready() && receives == 0; }
  [[nodiscard]] bool leased() const { return !ready() && receives > 0; }
};

// The scheduler's two wait lists. Fair scheduling favours newcomers: newly ready channels with no recent charge.
enum Line : std::uint8_t { newcomers, regulars };

// Aggregates over a set of channels, from which the scheduler picks.
struct Summary {
  std::uint32_t count = 0;
  double latest_pick = 0;           // The highest picked_at.
  std::array<Channel*, 2> first{};  // The lowest-ranked channel of each Line, or null.
  // Copies of their ranks: reading the channels would cost two more cache misses at each level of the tree.
  std::array<double, 2> first_rank{HUGE_VAL, HUGE_VAL};
};

// A channel's place in the ReadyTree.
struct TreeNode {
  Summary subtree;  // Its count is 0 while the channel is out of the tree.
  Channel* parent = nullptr;
  Channel* left = nullptr;
  Channel* right = nullptr;
  double rank = 0;
  std::uint32_t priority = 0;
  Line line = newcomers;
};

struct Channel {
  std::string name;  // Empty for the messages that have no channel.
  absl::btree_set<Sequence> ready;
  absl::btree_set<Sequence> hidden;
  std::uint64_t bytes = 0;
  std::uint32_t delayed = 0;
  Version version = 0;  // The partition's, when this channel last caught up with it. If older, `rule` may dangle.
  const pb::Rule* rule = &pb::Rule::default_instance();
  FadingSum consumer_millis;
  bool purged = false;  // Its messages are gone, though their memory is not yet freed.

  // Scheduler state. None of it is logged.
  TreeNode node;
  double picked_at = 0;         // In virtual time.
  double virtual_time = 0;      // When it is next due to be picked.
  float processing_millis = 0;  // A moving average. 0 until a message is deleted or released.
  float pick_share = 0;         // Weight / processing time: its term in Scheduler::pick_share.

  [[nodiscard]] bool empty() const { return ready.empty() && hidden.empty(); }
  [[nodiscard]] std::uint64_t in_flight() const { return hidden.size() - delayed; }
  [[nodiscard]] bool scheduled() const { return node.subtree.count != 0; }
};

}  // namespace sluice
