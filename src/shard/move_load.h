#pragma once

#include <cstddef>
#include <vector>

#include "shard/delivery_packer.h"
#include "shard/session_scope.h"

namespace sluice {

// The next moves to one shard, as many as one Import takes.
class MoveLoad {
 public:
  // `after` is the number of the last that is already on its way, or 0.
  MoveLoad(const State& state, ShardId target, std::uint64_t after);

  // The bodies to read. The deliveries of one published message need only one.
  Answer take_places() { return std::move(places_); }

  // `read` has those bodies. The Import stops short at a body that waits for a master key. Throws Refusal.
  Task<> pack(pb::Import& import, const pb::Reply& read, const SessionScope& session, ShardHost& host,
              const Outreach& outreach) const;

 private:
  struct Item {
    OutgoingMove leaving;
    std::size_t body = 0;       // Its index among the places.
    std::uint64_t follows = 0;  // The delivery before it in its channel, if that is unsettled.
    bool overtakes = false;     // An earlier delivery of its channel has come back.
  };

  std::vector<Item> items_;
  Answer places_;
};

}  // namespace sluice
