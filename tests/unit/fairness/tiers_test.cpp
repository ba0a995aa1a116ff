#include <gtest/gtest.h>

#include "fairness/shop.h"

namespace sluice {
namespace {

pb::Settings with_tree(std::uint32_t partitions = 1) {
  pb::Settings settings = plain_settings();
  settings.set_channel_separator("/");
  settings.set_partitions(partitions);
  return settings;
}

double share_under(const std::map<std::string, double>& shares, std::string_view branch) {
  double sum = 0;
  for (const auto& [channel, share] : shares) sum += channel.starts_with(branch) ? share : 0;
  return sum;
}

pb::Rule capped(std::uint32_t in_flight) {
  pb::Rule rule;
  rule.set_in_flight_max(in_flight);
  return rule;
}

TEST(Tiers, OnePaidTenantWithWeightNineGetsNineTenthsBesideAHundredFreeOnes) {
  for (const std::uint32_t partitions : {1, 5}) {
    Shop shop(with_tree(partitions));
    ASSERT_EQ(shop.queue->partition_of("paid/") == shop.queue->partition_of("free/"), partitions == 1);
    pb::Rule rule;
    rule.set_weight(9);
    shop.set_rule("paid/", rule);
    for (int tenant = 0; tenant < 100; ++tenant) shop.add_jobs("free/" + std::to_string(tenant), 20, 20ms);
    shop.add_jobs("paid/acme", 4000);
    shop.start_workers();
    shop.world.loops.wait(200ms);
    EXPECT_NEAR(shop.shares_over(3s)["paid/acme"], 0.9, 0.03) << partitions;
    EXPECT_EQ(shop.idle(), 0ms);
  }
}

TEST(Tiers, ATenantBuysNoShareWithMoreChannelsOrSlowerJobs) {
  Shop shop(with_tree());
  for (int order = 0; order < 500; ++order) shop.add_jobs("many/" + std::to_string(order), 1, 100ms);
  shop.add_jobs("one/only", 3000);
  shop.start_workers();
  shop.world.loops.wait(500ms);
  EXPECT_NEAR(shop.shares_over(3s)["one/only"], 0.5, 0.03);
}

TEST(Tiers, PriorityWithinATenantNeverChangesItsShare) {
  Shop shop(with_tree());
  pb::Rule rule;
  rule.set_priority(9);
  shop.set_rule("acme/urgent", rule);
  for (const char* channel : {"acme/bulk", "acme/urgent", "other/bulk"}) shop.add_jobs(channel, 1000);
  shop.start_workers();
  auto shares = shop.shares_over(1s);
  EXPECT_NEAR(shares["acme/urgent"], 0.5, 0.01);
  EXPECT_EQ(shares["acme/bulk"], 0);
}

TEST(Tiers, TheCapOnATierAndTheCapOnEachOfItsTenantsBothHold) {
  Shop shop(with_tree());
  shop.set_rule("free/", capped(5));
  shop.set_rule("free/*", capped(2));
  shop.add_jobs("paid/acme", 3000);
  for (const char* channel : {"free/a/1", "free/a/2", "free/a/3"}) shop.add_jobs(channel, 100, 1s);
  shop.start_workers();
  const auto in_flight = [&](const char* selector) { return shop.world.count(shop.queue, selector).in_flight(); };
  shop.world.loops.wait(500ms);
  EXPECT_EQ(in_flight("free/*"), 2U);

  for (const char* channel : {"free/b", "free/c/1", "free/d"}) shop.add_jobs(channel, 100, 1s);
  shop.world.loops.wait(4s);  // The paid tenant has run out, so that only the caps hold the free ones back.
  std::uint64_t most = 0;
  for (int looks = 0; looks < 20; ++looks, shop.world.loops.wait(300ms)) {
    most = std::max(most, in_flight("free/*"));
    for (const char* tenant : {"free/a/*", "free/b", "free/c/*", "free/d"}) EXPECT_LE(in_flight(tenant), 2U);
  }
  EXPECT_EQ(most, 5U);
}

TEST(Tiers, WorkersOfOneTenantEachTakeTurnsAtTheirTiersCap) {
  Shop shop(with_tree());
  shop.set_rule("free/", capped(2));
  for (const char* channel : {"free/a/1", "free/b/1", "free/c"}) shop.add_jobs(channel, 500);
  for (const char* selector : {"free/a/*", "free/b/*", "free/c"}) shop.start_workers(selector);
  shop.world.loops.wait(100ms);
  const auto shares = shop.shares_over(1s);
  for (const char* tenant : {"free/a/", "free/b/", "free/c"}) EXPECT_NEAR(share_under(shares, tenant), 1.0 / 3, 0.03);
  EXPECT_NEAR(shop.jobs_started("free/c"), 220.0 / 3, 5);
}

}  // namespace
}  // namespace sluice
