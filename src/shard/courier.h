#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>

#include "model/delivery_policy.h"
#include "shard/platform.h"
#include "shard/session_scope.h"

namespace sluice {

// Delivers the messages of a shard's subscriptions over HTTP. It receives from each as a consumer would, so the
// scheduler shares the attempts out among the channels.
//
// Dead endpoints must not use up the connections. So once half are in use, a subscription gets only one, and one whose
// endpoint has stopped answering gets none.
class Courier {
 public:
  Courier(SessionScope& session, Engine& engine, ShardHost& host, const Platform& platform, Submit submit)
      : session_(session), engine_(engine), host_(host), platform_(platform), submit_(std::move(submit)) {}

  // Serves the subscriptions that have gained a message, in a later turn of the loop.
  void poke();

 private:
  // One subscription's attempts.
  struct Line {
    std::uint32_t attempts = 0;  // Under way.
    std::uint32_t width = 4;     // The most at once. It grows while the endpoint answers.
    bool silent = false;         // The last attempt had no answer.
    bool in_hand = false;        // It waits for its turn, or for its messages.
    double allowance = 1;        // Under its throttle policy.
    Instant allowed_at;
  };

  struct Attempt;

  void wake(PartitionId id);
  void serve_waiting();
  void serve(PartitionId id);
  [[nodiscard]] std::size_t attempts_max() const;
  [[nodiscard]] bool crowded() const;
  Task<> fetch(std::shared_ptr<SessionScope> alive, QueuePtr subscription, DeliveryPolicy policy, std::uint32_t wanted);
  std::uint32_t within_throttle(Line& line, std::uint32_t wanted, std::uint32_t per_second) const;
  Task<> post(std::shared_ptr<SessionScope> alive, QueuePtr subscription, DeliveryPolicy policy, pb::Message message);
  void answered(Attempt& attempt, const http::Posted& answer);
  void end(Attempt& attempt);
  void release(PartitionId id, std::uint32_t attempts);

  SessionScope& session_;
  Engine& engine_;
  ShardHost& host_;
  const Platform& platform_;
  Submit submit_;
  std::map<PartitionId, Line> lines_;
  std::deque<PartitionId> waiting_;
  std::deque<PartitionId> waiting_silent_;
  std::size_t attempts_ = 0;
  MemoryCharge bodies_charge_{platform_.memory->buffers};
  bool will_serve_ = false;
};

}  // namespace sluice
