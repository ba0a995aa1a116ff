#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "async/back_off.h"
#include "async/cancellation.h"
#include "shard/platform.h"
#include "shard/shard_host.h"

namespace sluice {

class ShardSession;

// Runs one shard on one loop: recovers it, serves it, and after a failed write recovers it again.
// Calls are safe from any loop.
class Shard {
 public:
  Shard(ShardId id, ShardHost& host, const Platform& platform, std::unique_ptr<Log> log);
  ~Shard();

  // Completes once the shard is serving. Throws StoreError if recovery fails, and the shard stays stopped.
  Task<> start();

  // While the shard is not serving, the outcome is UNAVAILABLE.
  void submit(pb::Command&& command, ReplyHandler&& handler);

  // The same, for a caller that is on the shard's loop, and not inside a reply of this shard.
  void submit_here(pb::Command&& command, ReplyHandler&& handler);
  [[nodiscard]] Loop& loop() const { return loop_; }

  // For a hand-over, after the last submit: refuses the parked polls, and waits for the other commands to commit.
  Task<> drain();

  // Completes once the shard has no work in progress. Unanswered commands get UNAVAILABLE.
  Task<> stop();

 private:
  Task<> live(absl::AnyInvocable<void(std::exception_ptr)> started);
  Task<> serve_one_session(Job serving);

  ShardId id_;
  ShardHost& host_;
  const Platform& platform_;
  Loop& loop_;
  std::unique_ptr<Log> log_;
  std::vector<pb::Command> give_backs_;

  ShardSession* session_ = nullptr;  // Null unless the shard is serving.
  bool living_ = false;
  bool has_served_ = false;
  BackOff before_recovery_;
  Cancellation stopping_;
  Job on_stopped_;
};

}  // namespace sluice
