#pragma once

#include <memory>
#include <string>
#include <vector>

#include "broker/backend.h"
#include "cluster/membership/membership.h"
#include "cluster/status.h"
#include "cluster/transport/peer_server.h"
#include "store/postgres/postgres_store.h"

namespace sluice::cluster {

struct ClusterOptions {
  std::string store;      // A libpq connection string.
  std::string listening;  // Where clients reach this node, as bound.
  std::string advertise;  // Where other nodes reach it: a host, with or without a port. If empty, from `listening`.
  Timing timing;
  std::uint32_t shards = 0;  // The minimum. 0 gives a new cluster the default number.
  std::uint32_t store_connections = postgres::StoreOptions{}.connections;
};

// One node of a cluster that shares a database. The methods that it adds to Backend block, so call them off the loops.
class ClusterBackend final : public Backend {
 public:
  // The platform's loops are `loops`, and its store is not used. Throws std::runtime_error with one line for the user.
  ClusterBackend(const std::vector<EventLoop*>& loops, Platform platform, const net::Tls& tls, ClusterOptions options);

  // Hands its shards over, and leaves the cluster.
  ~ClusterBackend() override;

  // Joins the cluster and loads the catalog. Throws as the constructor does.
  void join();

  // Asks for this node's share of the shards. Shards use the keyring, so call it after the master keys are loaded.
  void take_part();

  MoveTasks& move_tasks() { return move_tasks_; }

  // As of this node's last heartbeat. It does not block, and is safe from any thread.
  [[nodiscard]] ClusterStatus status() const;

  [[nodiscard]] const Catalog& catalog() const override { return catalog_.catalog(); }
  Task<> change_catalog(CatalogEditor edit) override;
  [[nodiscard]] MemoryBudget& memory() const override { return *platform_.memory; }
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
  void on_shards_changed(NodeId next_owner);
  void on_peer_call(pb::PeerCall call, ReplyHandler handler);
  Task<> catch_up_for_peer(std::uint64_t version, ReplyHandler handler);
  Task<> refresh_shards(Refreshes refreshes);
  Task<> publish(std::uint64_t version);
  Task<> bring_up_to(std::uint64_t version, Member member);

  const ClusterOptions options_;
  Platform platform_;
  postgres::PostgresStore store_;
  Roster& roster_ = store_.roster();
  const PeerSettings peer_settings_;
  EventLoop control_{"cluster"};  // A separate thread, so that a heartbeat never waits behind requests.
  Lease lease_;
  CatalogWriter catalog_;
  Keyring keyring_{catalog(), std::bind_front(&ClusterBackend::change_catalog, this)};
  Broker broker_{*this};
  MoveTasks move_tasks_{broker_, control_};
  OwnedShards owned_shards_;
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
