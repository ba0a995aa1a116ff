#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/random.h"
#include "broker/backend.h"
#include "cluster/key_sharing.h"
#include "cluster/status.h"
#include "cluster/transport/peer_session.h"

namespace sluice::cluster {

// What a node of a cluster runs on besides its Platform, whose store it does not use. These outlive the node.
struct ClusterPlatform {
  SharedStore& store;
  Network& network;
  Loop& control;         // Not one of the platform's loops, so that a heartbeat never waits behind requests.
  Executor& heartbeats;  // Not one of its pools, so that a heartbeat never waits behind a log.
};

struct ClusterOptions {
  std::string address;  // Names this node in logs and status output.
  Timing timing;
  std::uint32_t shards = 0;  // The minimum. 0 gives a new cluster the default number.
  pb::NodeProfile profile;
};

// One node of a cluster that shares a database. The tasks that it adds to Backend run on the control loop.
class ClusterBackend final : public Backend {
 public:
  ClusterBackend(Platform platform, const ClusterPlatform& cluster, ClusterOptions options);

  // Joins the cluster and loads the catalog. Throws std::runtime_error with one line for the user.
  Task<> join();

  // Call it after join, with the keys of the profile, and again for each change of them.
  Task<std::size_t> adopt_master_keys(MasterKeys masters) { return key_sharing_.adopt(std::move(masters)); }

  // Asks for this node's share of the shards. Shards use the keyring, so call it after the master keys are adopted.
  Task<> take_part();

  // Hands the shards over, and leaves the cluster. Call it even if join failed, and let the control loop run what it
  // has been posted before this node is destroyed.
  Task<> stop();

  MoveTasks& move_tasks() { return move_tasks_; }

  // As of this node's last heartbeat. It does not block, and is safe from any thread.
  [[nodiscard]] ClusterStatus status() const;

  [[nodiscard]] const Catalog& catalog() const override { return catalog_.catalog(); }
  Task<> change_catalog(CatalogEditor edit) override;
  [[nodiscard]] MemoryBudget& memory() const override { return *platform_.memory; }
  Keyring& keyring() override { return keyring_; }
  Notary& notary() override { return notary_; }
  void submit(pb::Command command, ReplyHandler handler) override;
  std::uint64_t draw() override { return draws_.next(); }
  [[nodiscard]] bool current() const override { return lease_.may_answer(cluster_.control.now()); }
  Task<> become_current() override;

  // A brief stall only makes requests wait, so it does not take the node out of a load balancer.
  [[nodiscard]] bool ready() const override { return lease_.owns(cluster_.control.now()) && eligible_; }

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Dispatcher>> make_dispatchers();
  [[nodiscard]] Dispatcher& dispatcher() const;
  void announce(const std::shared_ptr<const ClusterView>& view, Instant asked_at);
  void on_shards_changed(NodeId next_owner);
  void on_peer_call(pb::PeerCall call, ReplyHandler handler);
  Task<> catch_up_for_peer(std::uint64_t version, ReplyHandler handler);
  Task<> refresh_shards(Refreshes refreshes);
  Task<> publish(std::uint64_t version);
  Task<> bring_up_to(std::uint64_t version, Member member);

  const ClusterOptions options_;
  const Platform platform_;
  const ClusterPlatform cluster_;
  SharedDraws draws_{platform_.seed};
  PeerSettings peer_settings_{.timing = options_.timing};
  Lease lease_;
  CatalogWriter catalog_;
  Keyring keyring_{catalog(), std::bind_front(&ClusterBackend::change_catalog, this)};
  Notary notary_{catalog(), keyring_, std::bind_front(&ClusterBackend::change_catalog, this),
                 platform_.signing_threads()};
  Broker broker_{*this};
  MoveTasks move_tasks_{broker_, cluster_.control};
  OwnedShards owned_shards_;
  std::vector<std::shared_ptr<Dispatcher>> dispatchers_;  // For each loop. The last is the control loop's.
  const PeerService peer_service_;
  Membership membership_;
  KeySharing key_sharing_{keyring_, membership_, *platform_.loops.front()};

  mutable std::mutex view_mutex_;
  std::shared_ptr<const ClusterView> view_ = std::make_shared<const ClusterView>();
  Instant view_asked_at_;
  std::atomic<bool> eligible_ = false;
  std::atomic<std::uint64_t> published_ = 0;  // Every node has had this version of the catalog.
};

}  // namespace sluice::cluster
