#include "server/core.h"

#include "async/await.h"
#include "broker/local_backend.h"
#include "cluster/cluster_backend.h"
#include "store/file/file_store.h"
#include "store/memory/memory_store.h"

namespace sluice {
namespace {

Platform with_store(Platform platform, Store& store) {
  platform.store = &store;
  return platform;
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

class ClusterCore final : public Core {
 public:
  ClusterCore(const std::vector<EventLoop*>& loops, Platform platform, const net::Tls& tls,
              cluster::ClusterOptions options)
      : node_(loops, std::move(platform), tls, std::move(options)) {
    node_.join();
  }

  Backend& backend() override { return node_; }

  MoveTasks& begin() override {
    node_.take_part();
    return node_.move_tasks();
  }

  [[nodiscard]] std::optional<cluster::ClusterStatus> cluster_status() const override { return node_.status(); }

 private:
  cluster::ClusterBackend node_;
};

}  // namespace

std::unique_ptr<Core> start_core(const ServeOptions& options, const std::vector<EventLoop*>& loops, Platform platform,
                                 const net::Tls& tls, const std::string& listening) {
  if (options.store.empty()) {
    if (!options.advertise.empty())
      throw std::runtime_error("--advertise is for a node of a cluster, so it needs --store");
    auto alone = std::make_unique<LoneCore>(options, platform);
    alone->open();
    return alone;
  }
  return std::make_unique<ClusterCore>(loops, std::move(platform), tls,
                                       cluster::ClusterOptions{.store = options.store,
                                                               .listening = listening,
                                                               .advertise = options.advertise,
                                                               .timing = {Millis{options.takeover_millis}},
                                                               .shards = options.shards,
                                                               .store_connections = options.store_connections});
}

}  // namespace sluice
