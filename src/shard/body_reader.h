#pragma once

#include <string>
#include <string_view>

#include "broker/group_commit.h"
#include "engine/engine.h"

namespace sluice {

// Gives the message the body within `stored`, unless that is damaged.
bool fill_body(pb::Message& message, std::string_view stored);

// Fills in the bodies that a shard can have without waiting: those in its cache, and those in the page cache. That
// saves two hand-overs between threads.
class BodiesAtHand {
 public:
  BodiesAtHand(const GroupCommit& commit, Log& log) : commit_(commit), log_(log) {}

  // Clears the place of each body that it has dealt with. The others need a read that may block.
  void fill(Answer& answer);

 private:
  const GroupCommit& commit_;
  Log& log_;
  std::string buffer_;
};

}  // namespace sluice
