// Topics through the whole broker, on a hand-moved clock.

#include "support/topics.h"

#include <gmock/gmock.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

using testing::ElementsAre;

// Answers when the test says so.
struct HeldEndpoints final : http::Client {
  void post(http::Post request, Done done) override { calls.emplace_back(std::move(request), std::move(done)); }

  // Answers the calls to this URL, and gives their bodies.
  std::vector<std::string> answer(const std::string& url, int status) {
    std::vector<std::string> bodies;
    std::erase_if(calls, [&](auto& call) {
      if (call.first.url != url) return false;
      bodies.push_back(call.first.body);
      call.second({status});
      return true;
    });
    return bodies;
  }

  std::list<std::pair<http::Post, Done>> calls;
};

class Topics : public testing::Test {
 protected:
  using Change = std::function<void(pb::QueueDefinition&)>;

  Topics() {
    world.outreach() = {.client = &endpoints, .posts_max = 96};
    world.restart();
    world.edit([](CatalogEdit& edit) { edit.create_queue(default_topic("news")); });
    topic = world.broker().catalog().find("@news");
  }

  QueuePtr queue(const std::string& name, std::optional<std::uint64_t> capacity = {}) {
    pb::Settings settings = default_definition(name).settings();
    if (capacity) settings.set_queue_bytes_max(*capacity);
    return world.create(name, settings);
  }

  QueuePtr subscribe(const std::string& endpoint, const Change& change = {}) {
    pb::QueueDefinition subscription = raw_subscription(topic->definition(), endpoint);
    if (change) change(subscription);
    world.edit([&](CatalogEdit& edit) { edit.create_queue(subscription); });
    return world.broker().catalog().find(subscription.name());
  }

  void publish(const std::string& text, const std::string& channel = {}, int copies = 1) {
    std::vector<Outgoing> messages(copies, one_message(channel, text).front());
    for (const Published& each : world.finish(world.broker().publish(topic, messages))) EXPECT_EQ(each.outcome, pb::OK);
    world.loops.settle();
  }

  std::vector<std::string> take(const QueuePtr& from) {
    std::vector<std::string> texts;
    for (const Delivery& delivery : world.receive(from, {.limit = 10})) {
      texts.push_back(delivery.body.text());
      world.remove(from, delivery.receipt);
    }
    return texts;
  }

  pb::Losses::Entry only_loss(const QueuePtr& subscription) {
    const pb::Losses losses = world.finish(world.broker().report_on(subscription)).deliveries.losses();
    return losses.entries_size() == 1 ? losses.entries(0) : pb::Losses::Entry();
  }

  static Change dead_letters_to(const std::string& name) {
    return [name](pb::QueueDefinition& each) { each.mutable_settings()->mutable_dead_letter()->set_queue_name(name); };
  }

  HeldEndpoints endpoints;
  WatchedStore store;
  SimulatedBroker world{store, 1, {.segment_bytes_max = 16384}};
  QueuePtr topic;
};

TEST_F(Topics, APublishIsAnsweredAfterOneCommit) {
  for (int at = 0; at < 20; ++at) subscribe(queue("q" + std::to_string(at))->name());
  world.writers.held = true;
  const int appends_before = store.appends;
  Call<std::vector<Published>> call;
  world.begin(call, world.broker().publish(topic, one_message("", "hello")));
  world.loops.settle();
  EXPECT_FALSE(call.ended());
  store.on_append = [&] {
    EXPECT_EQ(store.appends, appends_before + 1);
    world.writers.held = true;
  };
  world.writers.held = false;
  world.loops.settle();
  store.on_append = {};
  EXPECT_TRUE(call.result);
}

TEST_F(Topics, ASmallMessageDoesNotOvertakeOneThatWaitsForRoom) {
  const QueuePtr tight = queue("tight", 10);
  const QueuePtr roomy = queue("roomy");
  subscribe("tight");
  subscribe("roomy");
  for (const char* text : {"first..", "second.", "3"}) publish(text, "group");
  EXPECT_THAT(take(roomy), ElementsAre("first..", "second.", "3"));
  EXPECT_THAT(take(tight), ElementsAre("first.."));
  world.loops.wait(2s);
  EXPECT_THAT(take(tight), ElementsAre("second.", "3"));
}

TEST_F(Topics, AThrottledChannelKeepsItsRateAndHoldsUpNoOther) {
  const QueuePtr jobs = queue("jobs");
  pb::Rule rule;
  rule.set_sends_per_second_max(20);
  world.edit([&](CatalogEdit& edit) { edit.set_rule(jobs->id(), exact_selector("noisy"), rule); });
  subscribe("jobs");
  publish("noise", "noisy", 1000);
  publish("word", "quiet");
  EXPECT_EQ(world.count(jobs, "quiet").ready(), 1U);
  world.loops.wait(10s);
  EXPECT_NEAR(static_cast<double>(world.count(jobs, "noisy").ready()), 220, 10);
}

TEST_F(Topics, AFullQueueCostsFewWritesWhileItStaysFull) {
  queue("tight", 10);
  subscribe("tight");
  publish("0123456789", "", 1000);
  world.loops.wait(10s);
  const int appends_before = store.appends;
  world.loops.wait(100s);
  EXPECT_LE(store.appends - appends_before, 310);
}

TEST_F(Topics, ABacklogPastItsBoundGivesUpItsOldest) {
  const QueuePtr tight = queue("tight", 1);
  const QueuePtr dead = queue("dead");
  const QueuePtr subscription = subscribe("tight", [](pb::QueueDefinition& each) {
    dead_letters_to("dead")(each);
    each.mutable_settings()->set_queue_bytes_max(2);
  });
  for (const char* text : {"a", "b", "c", "d", "e"}) publish(text);
  EXPECT_THAT(take(dead), ElementsAre("b", "c"));
  EXPECT_EQ(only_loss(subscription).cause(), pb::Failure::BACKLOG_FULL);
  EXPECT_EQ(only_loss(subscription).dead_lettered(), 2U);
  EXPECT_THAT(take(tight), ElementsAre("a"));
  world.loops.wait(2s);
  EXPECT_THAT(take(tight), ElementsAre("d"));
}

TEST_F(Topics, PublishersWhoOutrunAWillingQueueAreThrottledOnlyAtTheServersBoundAndLoseNothing) {
  const QueuePtr jobs = queue("jobs");
  subscribe("jobs", [](pb::QueueDefinition& each) { each.mutable_settings()->set_queue_bytes_max(10); });
  const auto throttled_of_a_burst = [&](std::size_t size) {
    world.writers.held = true;
    std::list<Call<std::vector<Published>>> calls(size);
    for (auto& call : calls) world.begin(call, world.broker().publish(topic, one_message("", "x")));
    world.loops.settle();
    world.writers.held = false;
    world.loops.wait(1s);
    return std::ranges::count(calls, pb::THROTTLED, &Call<std::vector<Published>>::refusal);
  };
  EXPECT_EQ(throttled_of_a_burst(50), 0);
  world.broker().memory().index_bytes_max = 20'000;
  const auto throttled = throttled_of_a_burst(150);
  EXPECT_GT(throttled, 0);
  EXPECT_EQ(world.count(jobs).ready(), 200 - throttled);
}

TEST_F(Topics, ManyBlockedSubscribersLeaveMemoryForOneThatIsNot) {
  queue("full", 1);
  for (int at = 0; at < 20; ++at) subscribe("full~" + std::to_string(at));
  const QueuePtr jobs = queue("jobs");
  subscribe("jobs");
  world.broker().memory().index_bytes_max = 400'000;
  world.broker().memory().index.set_limit(400'000);
  for (int round = 0; round < 100; ++round) {
    publish("x", "", 3);
    ASSERT_EQ(take(jobs).size(), 3U);
  }
}

TEST_F(Topics, WhatOutlivesItsBacklogIsCountedForGood) {
  const QueuePtr tight = queue("tight", 1);
  const QueuePtr subscription =
      subscribe("tight", [](pb::QueueDefinition& each) { each.mutable_settings()->set_retention_seconds(60); });
  publish("x", "", 4);
  world.loops.wait(62s);
  EXPECT_EQ(only_loss(subscription).cause(), pb::Failure::EXPIRED);

  // The count must neither keep its segment, nor go with it.
  pb::QueueDefinition neighbour = default_definition("neighbour");
  neighbour.set_parent(topic->id());  // For its shard.
  world.edit([&](CatalogEdit& edit) { edit.create_queue(neighbour); });
  const QueuePtr busy = world.broker().catalog().find("neighbour");
  for (int round = 0; round < 100; ++round) {
    world.send(busy, "", std::string(5000, 'y'));
    take(busy);
  }
  EXPECT_LT(store.bytes_kept(), 250'000U);
  world.restart();
  EXPECT_EQ(only_loss(subscription).dropped(), 3U);
}

TEST_F(Topics, AQueueThatHoldsLittleTakesDeliveriesAtTheMemoryBound) {
  const QueuePtr jobs = queue("jobs");
  const QueuePtr subscription = subscribe("jobs");
  pb::Rule paused;
  paused.set_paused(true);
  world.edit([&](CatalogEdit& edit) { edit.set_rule(subscription->id(), parse_selector("*"), paused); });
  publish("x", "group", 150);
  world.broker().memory().index.set_limit(1000);
  world.edit([&](CatalogEdit& edit) { edit.set_rule(subscription->id(), parse_selector("*"), {}); });
  world.loops.wait(1s);
  EXPECT_EQ(world.count(jobs).ready(), 100U);
  EXPECT_EQ(world.finish(world.broker().report_on(subscription)).deliveries.last_failure().cause(),
            pb::Failure::MEMORY_FULL);
  std::size_t taken = 0;
  for (int round = 0; round < 20; ++round, world.loops.wait(1s)) taken += take(jobs).size();
  EXPECT_EQ(taken, 150U);
}

TEST_F(Topics, ADeniedDeliveryIsDroppedIfItsDeadLetterQueueDeniesItToo) {
  world.outreach().admits = [](auto, const Queue& target, auto) { return target.name() == "open"; };
  world.restart();
  queue("closed");
  const QueuePtr open = queue("open");
  const QueuePtr kept = subscribe("closed", dead_letters_to("open"));
  const QueuePtr dropped = subscribe("closed~other", dead_letters_to("closed"));
  publish("hello");
  EXPECT_THAT(take(open), ElementsAre("hello"));
  EXPECT_EQ(only_loss(kept).dead_lettered(), 1U);
  EXPECT_EQ(only_loss(dropped).cause(), pb::Failure::DENIED);
  EXPECT_EQ(only_loss(dropped).dropped(), 1U);
}

TEST_F(Topics, ADeadLetterGoesBackThroughItsSubscription) {
  const QueuePtr dead = queue("dead");
  const QueuePtr subscription = subscribe("late", dead_letters_to("dead"));
  publish("hello");
  const Delivery letter = world
                              .finish(world.broker().peek(dead, 0,
                                                          [] {
                                                            pb::Peek one;
                                                            one.set_limit(1);
                                                            return one;
                                                          }()))
                              .messages.at(0);
  EXPECT_EQ(letter.body.notification().failure(), pb::Failure::QUEUE_MISSING);
  const QueuePtr late = queue("late");
  world.finish(world.broker().redrive_message(dead, {0, sequence_of(letter.local_id)}, origin_name(letter.body)));
  world.loops.settle();
  const Delivery arrived = world.receive(late).at(0);
  EXPECT_EQ(arrived.body.text(), "hello");
  EXPECT_FALSE(arrived.body.has_notification());
}

TEST_F(Topics, AnEndpointIsRetriedOnItsScheduleThroughARestart) {
  const std::string url = "http://flaky/";
  const QueuePtr subscription = subscribe(url);
  publish("hello");
  endpoints.calls.clear();  // This attempt is cut off, and does not count.
  world.restart();
  world.loops.settle();
  for (int attempt = 0; attempt < 4; ++attempt) {
    EXPECT_THAT(endpoints.answer(url, 503), ElementsAre("hello"));
    world.loops.wait(19s);
    world.restart();
    EXPECT_TRUE(endpoints.calls.empty());
    world.loops.wait(1100ms);
  }
  EXPECT_TRUE(endpoints.calls.empty());
  EXPECT_EQ(only_loss(subscription).cause(), pb::Failure::ENDPOINT_FAILED);
  EXPECT_EQ(only_loss(subscription).dropped(), 1U);
}

TEST_F(Topics, SilentEndpointsLeaveConnectionsForALiveOne) {
  for (int at = 0; at < 100; ++at) subscribe(fmt::format("http://dead-{}/", at));
  publish("early", "", 20);
  for (int round = 0; round < 10; ++round, world.loops.settle()) {
    for (int at = 0; at < 100; ++at) endpoints.answer(fmt::format("http://dead-{}/", at), 0);
  }
  subscribe("http://live/");
  for (const char* text : {"one", "two"}) {
    publish(text);
    EXPECT_THAT(endpoints.answer("http://live/", 200), ElementsAre(text));
  }
}

TEST_F(Topics, AQuietChannelGetsTheNextTurnAtAnEndpoint) {
  const std::string url = "http://busy/";
  subscribe(url);
  publish("noise", "noisy", 500);
  publish("word", "quiet");
  endpoints.answer(url, 200);
  world.loops.settle();
  EXPECT_THAT(endpoints.answer(url, 200), testing::Contains("word"));
}

TEST_F(Topics, AThrottlePolicyHoldsItsRate) {
  const std::string url = "http://slow/";
  subscribe(url, [](pb::QueueDefinition& each) {
    store_attribute(each, delivery_policy_attribute, R"({"throttlePolicy":{"maxReceivesPerSecond":7}})");
  });
  publish("x", "", 200);
  std::size_t calls = 0;
  for (int step = 0; step < 1000; ++step, world.loops.wait(10ms)) calls += endpoints.answer(url, 200).size();
  EXPECT_NEAR(static_cast<double>(calls), 70, 1);
}

}  // namespace
}  // namespace sluice
