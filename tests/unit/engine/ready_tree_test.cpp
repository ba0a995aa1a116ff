#include "engine/scheduler/ready_tree.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/random.h"
#include "engine/index/channel.h"

namespace sluice {
namespace {

std::string short_name(Random& random) {
  std::string name;
  for (std::uint64_t length = random.below(5); length > 0; --length) name += "ab\xff"[random.below(3)];
  return name;
}

void expect_same_as_a_scan(const ReadyTree& tree, std::map<std::string, Channel>& channels, const Selector& selector) {
  std::vector<Channel*> matching;
  std::array<Contender*, 2> first{};
  double latest_pick = 0;
  for (auto& [name, channel] : channels) {
    if (!channel.scheduled() || !matches(selector, name)) continue;
    matching.push_back(&channel);
    latest_pick = std::max(latest_pick, channel.picked_at);
    for (const Line line : {newcomers, regulars}) {
      if (channel.node.rank[line] < (first[line] ? first[line]->node.rank[line] : unranked)) first[line] = &channel;
    }
  }
  const ReadyTree::Matches found = tree.find(selector);
  ASSERT_EQ(found.count, matching.size());
  ASSERT_EQ(found.first, first);
  ASSERT_EQ(found.latest_pick, latest_pick);
  for (std::uint32_t index = 0; index < found.count; ++index) ASSERT_EQ(&tree.at(selector, index), matching[index]);

  for (const Line line : {newcomers, regulars}) {
    std::vector<Channel*> standing = matching;
    std::erase_if(standing, [&](const Channel* one) { return !one->stands_in(line); });
    std::ranges::sort(standing, {}, [&](const Channel* one) { return one->node.rank[line]; });
    std::vector<const Contender*> by_rank;
    for (RankOrder order(tree, selector, line); order.front();) by_rank.push_back(&order.pop());
    ASSERT_TRUE(std::ranges::equal(by_rank, standing));
  }
}

TEST(ReadyTree, AnswersEverySelectorAsAScanWould) {
  Random random(7);
  ReadyTree tree;
  std::map<std::string, Channel> channels;
  for (int step = 0; step < 3000 && !HasFatalFailure(); ++step) {
    const std::string name = short_name(random);
    Channel& channel = channels[name];
    channel.name = name;
    if (channel.scheduled() && random.below(2) == 0) {
      tree.erase(channel);
    } else {
      channel.node.rank = {static_cast<double>(random.next()), static_cast<double>(random.next())};
      if (random.below(3) != 0) channel.node.rank[random.below(2)] = unranked;
      channel.picked_at = static_cast<double>(random.next());
      if (channel.scheduled()) {
        ReadyTree::reranked(channel);
      } else {
        channel.node.heap_key = static_cast<std::uint32_t>(random.next());
        tree.insert(channel);
      }
    }
    expect_same_as_a_scan(tree, channels, parse_selector(short_name(random) + (random.below(3) == 0 ? "" : "*")));
  }
}

}  // namespace
}  // namespace sluice
