#include <gmock/gmock.h>

#include "cluster/three_nodes.h"

namespace sluice {
namespace {

class ClusterHistory : public ThreeNodes {
 protected:
  std::vector<std::uint64_t> depths(Node& through) {
    const QueueHistory history = finish(through, through.broker.history(queue, 15min));
    std::vector<std::uint64_t> found;
    found.reserve(history.points.size());
    for (const auto& [at, counts] : history.points) found.push_back(counts.ready());
    return found;
  }
};

TEST_F(ClusterHistory, EveryNodeGivesTheWholeQueuesAndATakeoverShowsNoFalseDrop) {
  start();
  for (const char* channel : {"a", "b", "c", "d", "e", "f"}) send(node(0), channel);
  cluster.loops.wait(32s);
  EXPECT_THAT(depths(node(0)), testing::ElementsAre(6, 6, 6));
  EXPECT_EQ(depths(node(1)), depths(node(0)));

  node(0).kill();
  settle();
  cluster.loops.wait(20s);
  EXPECT_THAT(depths(node(2)), testing::ElementsAre(6, 6));
}

TEST_F(ClusterHistory, BeforeTheUpgradeNoNodeIsAsked) {
  cluster.database.level = first_format_level;
  start();
  EXPECT_THAT([&] { depths(node(0)); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("sluice cluster upgrade")));
}

}  // namespace
}  // namespace sluice
