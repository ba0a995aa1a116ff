#pragma once

#include <cstdint>

#include <absl/container/btree_set.h>

#include "base/ids.h"
#include "base/time.h"
#include "engine/index/contender.h"

namespace sluice {

struct Channel;

// delayed --due--> ready --receive--> leased --delete--> gone
//    ^               ^---lapse or release---|
//    '---the same, with a retry delay-------'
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
  bool backing_off = false;         // Hidden by a retry delay.

  [[nodiscard]] bool ready() const { return hidden_until == Instant{}; }
  [[nodiscard]] bool delayed() const { return !ready() && (receives == 0 || backing_off); }
  [[nodiscard]] bool leased() const { return !ready() && !delayed(); }
};

// Of the messages in a channel, a branch or a partition.
struct Totals {
  std::uint64_t ready = 0;
  std::uint64_t hidden = 0;
  std::uint64_t delayed = 0;  // These are among the hidden ones.
  std::uint64_t bytes = 0;

  [[nodiscard]] std::uint64_t in_flight() const { return hidden - delayed; }

  void operator+=(const Totals& more) {
    *this = {ready + more.ready, hidden + more.hidden, delayed + more.delayed, bytes + more.bytes};
  }
  void operator-=(const Totals& less) {
    *this = {ready - less.ready, hidden - less.hidden, delayed - less.delayed, bytes - less.bytes};
  }
};

struct Channel : Contender {
  absl::btree_set<Sequence> ready;
  absl::btree_set<Sequence> hidden;
  std::uint64_t bytes = 0;
  std::uint32_t delayed = 0;
  bool purged = false;  // Its messages are gone, though their memory is not yet freed.

  [[nodiscard]] bool empty() const { return ready.empty() && hidden.empty(); }
  [[nodiscard]] Totals totals() const { return {ready.size(), hidden.size(), delayed, bytes}; }
};

}  // namespace sluice
