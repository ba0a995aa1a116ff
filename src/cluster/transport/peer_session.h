#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/memory_budget.h"
#include "cluster/membership/lease.h"
#include "cluster/transport/wire.h"
#include "shard/shard_host.h"

namespace sluice::cluster {

// What a node offers to the others.
struct PeerService {
  const PeerSettings& settings;
  const Lease& lease;
  MemoryAccount& buffers;

  // Called on a session's loop. It calls the handler once, from any thread.
  std::function<void(pb::PeerCall call, ReplyHandler handler)> handle;
};

// The listening end of a Link. It keeps itself alive until it is closed and every call has had its reply.
class PeerSession : public Wire {
 public:
  PeerSession(Loop& loop, std::unique_ptr<Stream> stream, const PeerService& service);

  // Call it only once this node runs no shard.
  void say_goodbye();

 protected:
  virtual void hold_memory(std::size_t /*input_bytes*/, std::size_t /*output_bytes*/) {}

 private:
  struct Asked {
    std::uint64_t id = 0;
    ShardId shard = 0;
    PartitionId partition = 0;
  };

  void declare_memory();
  void on_written() override { declare_memory(); }
  void on_message(std::string_view bytes) override;
  void answer(const Asked& asked, pb::Reply& reply);
  [[nodiscard]] net::Undo undo_of(const Asked& asked, const pb::Reply& reply) const;
  void on_greeting(std::string_view bytes);
  void on_closed(std::string_view cause) override;

  const PeerService& service_;
  const NodeId self_;
  std::string nonces_;
  std::map<std::uint64_t, pb::PeerCall> withdrawals_;  // By the id of the poll's call.
};

}  // namespace sluice::cluster
