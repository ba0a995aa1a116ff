#pragma once

#include <functional>
#include <vector>

#include "cluster/transport/link.h"
#include "net/listener.h"

namespace sluice::cluster {

// Called on a connection's loop. It calls the handler once, from any thread.
using PeerHandler = std::function<void(pb::PeerCall call, ReplyHandler handler)>;

// Takes calls from the other nodes, on a port of its own. Stop it only once this node runs no shard.
class PeerServer : public net::Listener {
 public:
  PeerServer(std::vector<EventLoop*> loops, const std::string& address, const net::Tls& tls,
             std::shared_ptr<MemoryBudget> memory);
  ~PeerServer() { stop(); }

  // The arguments must outlive stop().
  void start(const PeerSettings& settings, const Lease& lease, const PeerHandler& handler);
};

}  // namespace sluice::cluster
