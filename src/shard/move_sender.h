#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <set>

#include "broker/backend.h"
#include "engine/moves.h"

namespace sluice {

class Tenure;

// Carries a shard's leaving messages to their targets, in order, again and again until each is answered.
class Courier {
 public:
  explicit Courier(Tenure& tenure) : tenure_(tenure) {}

  // Sets off for every target that has messages waiting.
  void poke();

  // Runs `job` once the moves started so far have arrived, or soon if they are held up. The reply to a receive that
  // dead-lettered a message waits for this, so that its caller can count on finding the message in the other queue.
  void after_arrival(Job job);

  void release_waiters();

 private:
  struct Waiter {
    std::map<ShardId, std::uint64_t> through;
    Loop::Timer timer;
    Job job;
  };

  Task<> deliver(std::shared_ptr<Tenure> alive, ShardId target);
  Task<pb::Reply> carry_next(ShardId target);
  [[nodiscard]] bool arrived(const Waiter& waiter) const;
  void release(std::list<Waiter>::iterator waiter);

  Tenure& tenure_;
  std::set<ShardId> underway_;
  std::list<Waiter> waiters_;
};

}  // namespace sluice
