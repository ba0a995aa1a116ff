#include "catalog/topic_edits.h"

#include <gmock/gmock.h>

#include "model/invalid_input.h"
#include "support/topics.h"

namespace sluice {
namespace {

class TopicEdits : public testing::Test {
 protected:
  TopicEdits() {
    commit([](CatalogEdit& edit) { edit.provision(1); });
    commit([](CatalogEdit& edit) { put_topic(edit, default_topic("news")); });
    topic = catalog.find("@news");
  }

  void commit(const CatalogEditor& steps) {
    CatalogEdit edit(catalog, now);
    steps(edit);
    catalog.apply(edit.change());
  }

  pb::QueueDefinition pending(const std::string& url) {
    return default_subscription(topic->definition(), pb::Subscription::HTTP, url, {}).definition;
  }

  Catalog catalog;
  Instant now = from_millis(1'700'000'000'000);
  QueuePtr topic;
};

TEST_F(TopicEdits, ATopicTakesSubscriptionsUpToItsLimit) {
  commit([&](CatalogEdit& edit) {
    for (std::size_t at = 1; at < subscriptions_per_topic_max; ++at)
      edit.create_queue(raw_subscription(topic->definition(), std::to_string(at)));
  });
  commit([&](CatalogEdit& edit) { put_subscription(edit, pending("http://last/")); });
  const CatalogEditor one_more = [&](CatalogEdit& edit) { put_subscription(edit, pending("http://more/")); };
  EXPECT_THAT([&] { commit(one_more); },
              testing::Throws<InvalidInput>(testing::Property(&InvalidInput::kind, InvalidInput::over_limit)));

  // One that was never confirmed gives up its place.
  now += confirmation_lifetime;
  commit(one_more);
  EXPECT_EQ(catalog.hidden_queues_of(topic->id()).size(), subscriptions_per_topic_max);
  EXPECT_EQ(find_subscription(catalog, *topic, pending("http://last/").subscription(), now), nullptr);
}

}  // namespace
}  // namespace sluice
