#pragma once

#include <list>
#include <memory>

#include <absl/functional/function_ref.h>

#include "async/await.h"
#include "base/ids.h"
#include "engine/engine.h"
#include "shard/shard_host.h"

namespace sluice {

// What the parts of a ShardSession may use of it: its shard, its loop, and whether it has ended. Unit tests subclass
// it. Work in progress holds a shared pointer to it, which keeps the session and all its parts alive.
class SessionScope : public std::enable_shared_from_this<SessionScope> {
 public:
  SessionScope(ShardId shard, Loop& loop) : shard_(shard), loop_(loop) {}
  SessionScope(const SessionScope&) = delete;
  SessionScope& operator=(const SessionScope&) = delete;
  virtual ~SessionScope() = default;

  [[nodiscard]] ShardId shard() const { return shard_; }
  [[nodiscard]] Loop& loop() const { return loop_; }
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] Millis clock_lead() const { return clock_lead_; }

  // Advances the engine's time, runs `work`, then serves polls and schedules the commit. Does nothing once ended.
  virtual void run(absl::FunctionRef<void()> work) = 0;

  // Sleeps, and wakes early if the session ends.
  Task<> pause(Millis duration) {
    if (ended_) co_return;
    const auto cancellation = pauses_.emplace(pauses_.end());
    co_await sleep_for(duration, *cancellation);
    pauses_.erase(cancellation);
  }

 protected:
  const ShardId shard_;
  Loop& loop_;
  bool ended_ = false;
  Millis clock_lead_{0};  // See shard_clock.h.
  std::list<Cancellation> pauses_;
};

// Fills in an answer's bodies, and calls the handler, on the shard's loop, once every fact so far is durable.
using Replier = std::function<void(const pb::Command& asked, Answer&& answer, ReplyHandler&& handler)>;

}  // namespace sluice
