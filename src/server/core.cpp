#include "server/core.h"

#include "async/await.h"
#include "broker/local_backend.h"
#include "cluster/cluster_backend.h"
#include "cluster/transport/peer_address.h"
#include "cluster/transport/tcp_network.h"
#include "store/file/file_store.h"
#include "store/memory/memory_store.h"
#include "store/postgres/postgres_store.h"

namespace sluice {
namespace {

Platform with_store(Platform platform, Store& store) {
  platform.store = &store;
  return platform;
}

std::size_t block_for_count(Loop& loop, Task<std::size_t> task) {
  std::size_t count = 0;
  block_on(loop, keep_result(std::move(task), count));
  return count;
}

class LoneCore final : public Core {
 public:
  LoneCore(const ServeOptions& options, const Platform& platform)
      : shards_(options.shards == 0 ? options.threads : options.shards),
        loop_(*platform.loops.front()),
        store_(options.memory ? open_memory_store() : open_file_store(posix_file_system(), options.data)),
        node_(with_store(platform, *store_)) {}

  ~LoneCore() override {
    block_on(loop_, move_tasks_.stop());
    block_on(loop_, node_.stop());
  }

  void open() { block_on(loop_, node_.open()); }

  Backend& backend() override { return node_; }

  std::size_t adopt_master_keys(MasterKeys masters) override {
    return block_for_count(loop_, node_.keyring().adopt(std::move(masters)));
  }

  MoveTasks& begin() override {
    block_on(loop_, node_.start(shards_));
    loop_.post([this] { move_tasks_.resume(); });
    return move_tasks_;
  }

 private:
  std::uint32_t shards_;
  Loop& loop_;
  std::unique_ptr<Store> store_;
  LocalBackend node_;
  Broker broker_{node_};
  MoveTasks move_tasks_{broker_, loop_};
};

pb::NodeProfile profile_of(const ServeOptions& options, const MasterKeys& masters) {
  pb::NodeProfile profile;
  profile.set_account(options.account);
  profile.set_region(options.region);
  for (const std::string& fingerprint : masters.fingerprints()) profile.add_master_keys(fingerprint);
  return profile;
}

class ClusterCore final : public Core {
 public:
  ClusterCore(const ServeOptions& options, const std::vector<EventLoop*>& loops, const Platform& platform,
              const net::Tls& tls, const std::string& listening, const MasterKeys& masters)
      : timing_{Millis{options.takeover_millis}},
        store_(options.store, {.roster_timeout = timing_.owner_wait(), .connections = options.store_connections}),
        network_(loops, listening, options.advertise, tls, platform.memory),
        node_(platform, {store_, network_, control_, heartbeats_},
              {.address = cluster::client_address(listening, options.advertise),
               .timing = timing_,
               .shards = options.shards,
               .profile = profile_of(options, masters)}) {}

  ~ClusterCore() override {
    block_on(control_, node_.stop());
    control_.stop();
  }

  void join() { block_on(control_, node_.join()); }

  Backend& backend() override { return node_; }

  std::size_t adopt_master_keys(MasterKeys masters) override {
    return block_for_count(control_, node_.adopt_master_keys(std::move(masters)));
  }

  MoveTasks& begin() override {
    block_on(control_, node_.take_part());
    return node_.move_tasks();
  }

  [[nodiscard]] std::optional<cluster::ClusterStatus> cluster_status() const override { return node_.status(); }

 private:
  const cluster::Timing timing_;
  postgres::PostgresStore store_;
  cluster::TcpNetwork network_;
  EventLoop control_{"cluster"};
  ThreadPool heartbeats_{"heartbeat", 1};
  cluster::ClusterBackend node_;
};

}  // namespace

std::unique_ptr<Core> start_core(const ServeOptions& options, const std::vector<EventLoop*>& loops,
                                 const Platform& platform, const net::Tls& tls, const std::string& listening,
                                 const MasterKeys& masters) {
  if (options.store.empty()) {
    if (!options.advertise.empty())
      throw std::runtime_error("--advertise is for a node of a cluster, so it needs --store");
    auto alone = std::make_unique<LoneCore>(options, platform);
    alone->open();
    return alone;
  }
  auto node = std::make_unique<ClusterCore>(options, loops, platform, tls, listening, masters);
  node->join();
  return node;
}

}  // namespace sluice
