#include "cli/core.h"

#include "broker/node.h"
#include "cluster/cluster.h"
#include "runtime/block_on.h"
#include "store/file_store.h"
#include "store/memory_store.h"

namespace sluice {
namespace {

Platform with_store(Platform platform, Store& store) {
  platform.store = &store;
  return platform;
}

class LoneCore final : public Core {
 public:
  LoneCore(const ServeOptions& options, const Platform& platform)
      : place_(options.memory ? "memory" : options.data),
        loop_(*platform.loops.front()),
        store_(options.memory ? open_memory_store() : open_file_store(posix_file_system(), options.data)),
        node_(with_store(platform, *store_)) {}

  ~LoneCore() override {
    if (move_tasks_) block_on(loop_, move_tasks_->stop());
    block_on(loop_, node_.stop());
  }

  void start(std::uint32_t shards) { block_on(loop_, node_.start(shards)); }

  Backend& backend() override { return node_; }
  MoveTasks& begin() override { return move_tasks_.emplace(broker_, loop_); }
  [[nodiscard]] std::string place() const override { return place_; }
  [[nodiscard]] std::optional<cluster::ClusterStatus> cluster_status() const override { return std::nullopt; }

 private:
  std::string place_;
  Loop& loop_;
  std::unique_ptr<Store> store_;
  Node node_;
  Broker broker_{node_};
  std::optional<MoveTasks> move_tasks_;
};

class ClusterCore final : public Core {
 public:
  ClusterCore(const std::vector<EventLoop*>& loops, Platform platform, const http::Tls& tls,
              cluster::ClusterOptions options)
      : node_(loops, std::move(platform), tls, std::move(options)) {
    node_.join();
  }

  Backend& backend() override { return node_; }

  MoveTasks& begin() override {
    node_.take_part();
    return node_.move_tasks();
  }

  [[nodiscard]] std::string place() const override { return "PostgreSQL"; }
  [[nodiscard]] std::optional<cluster::ClusterStatus> cluster_status() const override { return node_.status(); }

 private:
  cluster::Cluster node_;
};

}  // namespace

std::unique_ptr<Core> start_core(const ServeOptions& options, const std::vector<EventLoop*>& loops, Platform platform,
                                 const http::Tls& tls, const std::string& listening) {
  if (options.store.empty()) {
    if (!options.advertise.empty())
      throw std::runtime_error("--advertise is for a node of a cluster, so it needs --store");
    auto alone = std::make_unique<LoneCore>(options, platform);
    alone->start(options.shards == 0 ? options.threads : options.shards);
    return alone;
  }
  return std::make_unique<ClusterCore>(loops, std::move(platform), tls,
                                       cluster::ClusterOptions{.store = options.store,
                                                               .listening = listening,
                                                               .advertise = options.advertise,
                                                               .timing = {Millis{options.takeover_millis}},
                                                               .shards = options.shards});
}

}  // namespace sluice
