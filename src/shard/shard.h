#pragma once

#include <memory>
#include <variant>

#include "base/cancellation.h"
#include "broker/back_off.h"
#include "broker/backend.h"
#include "broker/platform.h"

namespace sluice {

class Tenure;

// Runs one shard on one loop: recovers it, serves it, and after a failed write recovers it again.
// Every call is safe from any loop.
class Shard {
 public:
  Shard(ShardId id, Backend& backend, const Platform& platform, std::unique_ptr<Log> log);
  ~Shard();

  // Ends once the shard serves. Throws StoreError if it cannot be recovered, and the shard stays stopped.
  Task<> start();

  // While the shard is not serving, the outcome is UNAVAILABLE.
  void submit(pb::Command command, ReplyHandler handler);

  // For a hand-over, after the last submit: refuses the parked polls, and ends once the rest has been committed.
  Task<> drain();

  // Ends once no work of the shard's remains. Whatever was not yet answered gets UNAVAILABLE.
  Task<> stop();

 private:
  Task<> live(absl::AnyInvocable<void(std::exception_ptr)> started);
  Task<> serve_one_tenure(Job serving);

  ShardId id_;
  Backend& backend_;
  const Platform& platform_;
  Loop& loop_;
  std::unique_ptr<Log> log_;

  Tenure* tenure_ = nullptr;  // While it serves.
  bool living_ = false;
  bool has_served_ = false;
  BackOff before_recovery_;
  Cancellation stopping_;
  Job on_stopped_;
};

}  // namespace sluice
