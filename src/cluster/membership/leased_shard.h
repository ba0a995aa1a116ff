#pragma once

#include <deque>
#include <memory>

#include "cluster/membership/lease.h"
#include "shard/shard.h"

namespace sluice::cluster {

// A shard that takes commands, and lets their replies out, only while this node may answer. Calls are safe from any
// loop, and all else happens on the shard's.
class LeasedShard : public std::enable_shared_from_this<LeasedShard> {
 public:
  // Nothing is held for longer than `patience`.
  LeasedShard(ShardId id, ShardHost& host, const Platform& platform, std::unique_ptr<Log> log, const Lease& lease,
              Millis patience);

  // The id under which this node took the shard.
  [[nodiscard]] NodeId member() const { return member_; }

  // Throws as Shard::start does.
  Task<> start();

  // While the shard starts or this node may not answer, a send waits its turn, since one that was handed back could be
  // overtaken. Any other command is handed back unstarted.
  void submit(pb::Command command, ReplyHandler handler);

  // Completes once every command has had its reply, and the shard has stopped.
  Task<> stop();

 private:
  enum class Stage { starting, serving, stopping };

  struct HeldSend {
    pb::Command command;
    ReplyHandler handler;
    Instant since;
  };

  struct HeldReply {
    pb::Reply reply;
    PartitionId partition = 0;
    ReplyHandler handler;
    Instant since;
  };

  [[nodiscard]] bool may_answer() const { return lease_.may_answer_as(member_, loop_.now()); }
  [[nodiscard]] bool worth_holding(Instant since) const;
  void admit(pb::Command command, ReplyHandler handler);
  void run(pb::Command command, ReplyHandler handler);
  void release_held();
  void release_held_soon();
  void refuse(HeldReply held);
  Task<> enter(Stage stage);

  const ShardId id_;
  Shard shard_;
  Loop& loop_;
  const Lease& lease_;
  const NodeId member_;
  const Millis patience_;
  Stage stage_ = Stage::starting;
  std::deque<HeldSend> sends_;
  std::deque<HeldReply> replies_;
  Loop::Timer timer_{never, 0};
  Job when_none_held_;
};

}  // namespace sluice::cluster
