#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "broker/backend.h"
#include "cluster/transport/wire.h"
#include "net/tls.h"

namespace sluice::cluster {

// Settings shared by all of this node's peer connections.
struct PeerSettings {
  std::string secret;
  Timing timing;
  net::Certificate tls;  // For outgoing connections. Null means no TLS.
};

// The calling end of a connection to one member. It carries any number of calls at once, and is never reopened.
class Link final : public Wire {
 public:
  // `on_ready` is called once the member has authenticated.
  static std::shared_ptr<Link> dial(EventLoop& loop, const PeerSettings& settings, const Member& member, Job on_ready);

  Link(EventLoop& loop, const PeerSettings& settings, NodeId member, Job on_ready);
  ~Link() override;

  [[nodiscard]] bool ready() const { return trusted() && !closed(); }
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // Call only while ready(). The handler runs on the link's loop, and gets failures as outcomes, as from a shard.
  void call(pb::PeerCall request, ReplyHandler handler);

 private:
  struct Dialling;
  struct Unanswered {
    pb::PeerCall request;
    ReplyHandler handler;
  };

  void connect(const std::string& address);
  void on_message(std::string_view bytes) override;
  void on_greeting(std::string_view bytes);
  void on_tick() override;
  void on_closed(std::string_view cause) override;

  const PeerSettings settings_;
  const NodeId member_;
  const std::string nonce_;
  Job on_ready_;
  std::unique_ptr<Dialling> dialling_;
  std::unordered_map<std::uint64_t, Unanswered> unanswered_;
  std::uint64_t last_id_ = 0;
  bool told_goodbye_ = false;
  std::string failure_;
};

}  // namespace sluice::cluster
