#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <set>

#include "shard/platform.h"
#include "shard/session_scope.h"

namespace sluice {

// Sends a shard's outgoing moves to their target shards, in order, and retries until each is answered.
class MoveSender {
 public:
  MoveSender(SessionScope& session, Engine& engine, ShardHost& host, const Outreach& outreach, Replier reply)
      : session_(session), engine_(engine), host_(host), outreach_(outreach), reply_(std::move(reply)) {}

  // Starts sending to every target that has messages waiting.
  void poke();

  // Runs `job` once the moves started so far have arrived, or after a short timeout. The reply to a receive that
  // dead-lettered a message waits for this, so that its caller then finds the message in the dead-letter queue.
  void after_arrival(Job job);

  // What the target did with a move that has just started. It is filled in on arrival, and until then says OK.
  std::shared_ptr<const pb::Result> follow(MoveNumber move);

  void release_waiters();

 private:
  struct Waiter {
    std::map<ShardId, std::uint64_t> through;
    Loop::Timer timer;
    Job job;
  };

  struct Trip;

  Task<> deliver(std::shared_ptr<SessionScope> alive, ShardId target);
  Task<bool> send_next(ShardId target, std::list<Trip>& trips);
  void settle_all(ShardId target, const pb::Reply& reply);
  void settle(ShardId target, const pb::Result& answer);
  [[nodiscard]] bool arrived(const Waiter& waiter) const;
  void release(std::list<Waiter>::iterator waiter);

  SessionScope& session_;
  Engine& engine_;
  ShardHost& host_;
  const Outreach& outreach_;
  Replier reply_;
  std::set<ShardId> underway_;
  std::list<Waiter> waiters_;
  std::map<MoveNumber, std::shared_ptr<pb::Result>> followed_;
};

}  // namespace sluice
