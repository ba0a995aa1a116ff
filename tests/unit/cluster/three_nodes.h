#pragma once

#include <gtest/gtest.h>

#include "support/simulated_cluster.h"

namespace sluice {

// A simulated cluster, with one queue that has a partition on each shard.
class ThreeNodes : public testing::Test {
 protected:
  using Node = SimulatedCluster::Node;

  void start(const NodeSettings& settings = {}) {
    for (int added = 0; added < 3; ++added) cluster.add_node(settings);
    settle();
    pb::QueueDefinition definition;
    definition.set_name("jobs");
    *definition.mutable_settings() = plain_settings();
    definition.mutable_settings()->set_partitions(SimulatedCluster::shard_count);
    edit(node(0), [&](CatalogEdit& steps) { steps.create_queue(definition); });
    queue = node(0).broker.catalog().find("jobs");
  }

  void settle() {
    require(cluster.wait_until([this] { return cluster.settled(); }, 30s));
    cluster.loops.wait(1s);
  }

  Node& node(int index) { return *std::next(cluster.nodes.begin(), index); }

  template <class T>
  T finish(Node& through, Task<T> call) {
    return cluster.loops.finish(cluster.client, through.serve(std::move(call)));
  }

  template <class T>
  void begin(Node& through, Call<T>& call, Task<T> task) {
    SimulatedLoops::start(cluster.client, through.serve(std::move(task)), call.result, call.error);
  }

  void edit(Node& through, CatalogEditor steps) {
    finish(through, SimulatedLoops::with_result(through.broker.change_catalog(std::move(steps))));
  }

  void set_visibility(Node& through, std::uint32_t seconds) {
    edit(through, [&](CatalogEdit& steps) {
      pb::QueueDefinition definition = steps.catalog().find(queue->id())->definition();
      definition.mutable_settings()->set_visibility_seconds(seconds);
      steps.update_queue(definition);
    });
  }

  void send(Node& through, const std::string& channel, const std::string& text = "text") {
    ASSERT_EQ(finish(through, through.broker.send(queue, one_message(channel, text), {})).at(0).outcome, pb::OK);
  }

  std::uint64_t count(Node& through) { return finish(through, through.broker.count(queue, {})).ready(); }

  SimulatedCluster cluster;
  QueuePtr queue;
};

}  // namespace sluice
