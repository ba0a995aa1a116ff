#pragma once

#include <vector>

#include "async/thread_pool.h"
#include "cluster/transport/network.h"
#include "net/listener.h"
#include "net/tls.h"

namespace sluice::cluster {

// Calls between nodes, on a port of their own. They use TLS if clients do. Every loop must be an EventLoop.
class TcpNetwork final : public Network, private net::Listener {
 public:
  // peer_address.h describes the addresses. Throws std::runtime_error with one line for the user.
  TcpNetwork(const std::vector<EventLoop*>& loops, const std::string& listening, const std::string& advertise,
             const net::Tls& tls, std::shared_ptr<MemoryBudget> memory);

  [[nodiscard]] std::string address() const override { return address_; }
  std::unique_ptr<Stream> dial(Loop& loop, const std::string& address) override;
  void listen(const PeerService& service) override;
  Task<> stop_listening() override;

 private:
  const std::string address_;
  const net::Certificate outgoing_tls_;
  ThreadPool resolvers_{"peers-resolve", 4};
  ThreadPool stopper_{"peers-stop", 1};  // Listener::stop blocks.
};

}  // namespace sluice::cluster
