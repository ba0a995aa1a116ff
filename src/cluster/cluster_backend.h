#pragma once

#include <memory>
#include <string>
#include <vector>

#include "broker/keyring.h"
#include "cluster/membership.h"
#include "cluster/peer_server.h"
#include "cluster/status.h"

namespace sluice::cluster {

struct ClusterOptions {
  std::string store;      // A libpq connection string.
  std::string listening;  // Where clients reach this node, as bound.
  std::string advertise;  // Where the other nodes should: a host, with or without a port. Empty follows `listening`.
  Timing timing;
  std::uint32_t shards = 0;  // At least this many. 0 is a default for a new cluster.
};

// One node of several on the same database. Its own calls block, and are made from a thread that is no loop.
class Cluster final : public Backend {
 public:
  // The platform's loops are `loops`, and its store is not used. Throws std::runtime_error with one line for the user.
  Cluster(const std::vector<EventLoop*>& loops, Platform platform, const http::Tls& tls, ClusterOptions options);

  // Hands its shards over, and leaves.
  ~Cluster() override;

  // Joins, and follows the catalog. Throws as above.
  void join();

  // Asks for its share of the shards. They need the keyring, so this comes once that has its keys.
  void take_part();

  MoveTasks& move_tasks() { return move_tasks_; }

  // As of this node's last heartbeat. It does not block, and is safe from any thread.
  [[nodiscard]] ClusterStatus status() const;

  [[nodiscard]] const Catalog& catalog() const override { return catalog_.catalog(); }
  Task<> change_catalog(std::function<void(CatalogEdit&)> edit) override;
  Keyring& keyring() override { return keyring_; }
  void submit(pb::Command command, ReplyHandler handler) override;
  std::uint64_t draw() override;
  [[nodiscard]] bool current() const override { return lease_.holds(control_.now()); }
  Task<> become_current() override;
  [[nodiscard]] bool ready() const override { return current() && eligible_; }

 private:
  [[nodiscard]] Dispatcher& dispatcher() const;
  Task<> start();
  void announce(const std::shared_ptr<const ClusterView>& view, Instant asked_at);
  void on_holdings_changed(NodeId heir);
  void on_peer_call(pb::PeerCall call, ReplyHandler handler);
  Task<> catch_up_for_peer(std::uint64_t version, ReplyHandler handler);
  Task<> refresh_shards(std::vector<pb::Command> refreshes);
  Task<> publish(std::uint64_t version);
  Task<> bring_up_to(std::uint64_t version, Member member);

  const ClusterOptions options_;
  Platform platform_;
  postgres::PostgresStore store_;
  postgres::Database control_database_;  // Apart, so that a heartbeat never waits for a connection.
  postgres::Roster roster_{control_database_};
  const PeerSettings peer_settings_;
  EventLoop control_{"cluster"};  // Likewise, for a thread.
  Lease lease_;
  SharedCatalog catalog_;
  Keyring keyring_{*this};
  Broker broker_{*this};
  MoveTasks move_tasks_{broker_, control_, MoveTasks::Begin::stopped};
  Holdings holdings_;
  std::vector<std::shared_ptr<Dispatcher>> dispatchers_;  // For each loop. The last is the control loop's.
  const PeerHandler peer_handler_;
  PeerServer peer_server_;
  std::unique_ptr<Membership> membership_;

  mutable std::mutex view_mutex_;
  std::shared_ptr<const ClusterView> view_ = std::make_shared<const ClusterView>();
  std::atomic<bool> eligible_ = false;
  std::atomic<std::uint64_t> published_ = 0;  // Every node has had this version of the catalog.
};

}  // namespace sluice::cluster
