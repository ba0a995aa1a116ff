#pragma once

#include <bitset>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "cluster/membership/owned_shards.h"
#include "cluster/transport/link.h"

namespace sluice::cluster {

// Routes one loop's commands to their shards, local or remote, and holds them while a shard has no owner. A command
// that may have taken effect is sent again only if that is harmless. Every call is made on that loop.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  // `request_round` asks for a fresh ClusterView. The references must outlive close().
  Dispatcher(Loop& loop, Network& network, OwnedShards& owned_shards, const Lease& lease, const PeerSettings& settings,
             std::function<void()> request_round);

  [[nodiscard]] Loop& loop() const { return loop_; }
  [[nodiscard]] const ClusterView& view() const { return *view_; }
  [[nodiscard]] Instant view_asked_at() const { return view_asked_at_; }

  // Adopts a new view, and opens or closes links so that there is one to each other member.
  void use(std::shared_ptr<const ClusterView> view, Instant asked_at);

  // Returns null unless the link is ready.
  [[nodiscard]] std::shared_ptr<Link> link_to(NodeId member) const;

  // Whether the link has been closed or refused, and has not been made again since.
  [[nodiscard]] bool link_is_broken(NodeId member) const;
  [[nodiscard]] std::string last_failure(NodeId member) const;

  void submit(pb::Command command, ReplyHandler handler);

  // Fails every waiting and later command with UNAVAILABLE.
  void close();

 private:
  struct Call {
    pb::Command command;  // Once sent, it is kept only if it is repeatable.
    ReplyHandler handler;
    bool repeatable = false;
    std::optional<std::uint64_t> poll;
    Instant wait_ends;
    Instant give_up_at;
    bool under_way = false;
    bool withdrawn = false;
    std::shared_ptr<Link> link;  // Null if it went to a shard of this node.
  };
  using CallPtr = std::shared_ptr<Call>;

  struct Peer {
    std::shared_ptr<Link> link;
    std::string last_failure;
  };

  void attempt(const CallPtr& call);
  void send(const std::shared_ptr<Link>& link, pb::Command command, ReplyHandler handler);
  void on_reply(const CallPtr& call, pb::Reply reply);
  void hold(const CallPtr& call);
  void retry_held();
  void finish(const CallPtr& call, pb::Reply reply);
  void withdraw(pb::Command command);

  Loop& loop_;
  Network& network_;
  OwnedShards& owned_shards_;
  const Lease& lease_;
  const PeerSettings& settings_;
  std::function<void()> request_round_;
  std::shared_ptr<const ClusterView> view_ = std::make_shared<const ClusterView>();
  Instant view_asked_at_;
  std::map<NodeId, Peer> peers_;
  std::vector<CallPtr> held_;
  std::bitset<shards_max> sends_held_for_;
  std::unordered_map<std::uint64_t, CallPtr> polls_;
  Loop::Timer timer_{never, 0};
  bool closed_ = false;
};

}  // namespace sluice::cluster
