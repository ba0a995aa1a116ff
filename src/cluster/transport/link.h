#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "broker/backend.h"
#include "cluster/wire.h"
#include "http/tls.h"

namespace sluice::cluster {

// What this node's connections to and from others have in common.
struct PeerSettings {
  std::string secret;
  Timing timing;
  http::Certificate tls;  // For calling. Null speaks no TLS.
};

// The calling end of a connection to one member. It carries any number of calls at once, and is never reopened.
class Link final : public Wire {
 public:
  // `on_ready` is called once the member has proved itself.
  static std::shared_ptr<Link> dial(EventLoop& loop, const PeerSettings& settings, const Member& member, Job on_ready);

  Link(EventLoop& loop, const PeerSettings& settings, NodeId member, Job on_ready);
  ~Link() override;

  [[nodiscard]] bool ready() const { return trusted() && !closed(); }
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // Only while ready. The handler is called on the link's loop, as a shard would call it.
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
