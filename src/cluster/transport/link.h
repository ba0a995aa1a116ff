#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "cluster/transport/wire.h"
#include "shard/shard_host.h"

namespace sluice::cluster {

// The calling end of a connection to one member. It carries any number of calls at once, and is never reopened.
class Link final : public Wire {
 public:
  // `on_change` is called when ready() changes.
  static std::shared_ptr<Link> dial(Loop& loop, Network& network, const PeerSettings& settings, const Member& member,
                                    Job on_change);

  Link(Loop& loop, Network& network, const PeerSettings& settings, const Member& member, Job on_change);

  [[nodiscard]] bool ready() const { return trusted() && !closed(); }
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // Call only while ready(). The handler runs on the link's loop, and gets failures as outcomes, as from a shard.
  void call(pb::PeerCall request, ReplyHandler handler);

 private:
  struct Unanswered {
    pb::PeerCall request;
    ReplyHandler handler;
  };

  void on_message(std::string_view bytes) override;
  void on_greeting(std::string_view bytes);
  void on_tick() override;
  void on_closed(std::string_view cause) override;

  const PeerSettings settings_;
  const NodeId member_;
  const std::string nonce_;
  Job on_change_;
  std::unordered_map<std::uint64_t, Unanswered> unanswered_;
  std::uint64_t last_id_ = 0;
  bool told_goodbye_ = false;
  std::string failure_;
};

}  // namespace sluice::cluster
