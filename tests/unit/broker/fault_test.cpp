#include <gmock/gmock.h>

#include "store/file/file_store.h"
#include "store/simulated_disk.h"
#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

struct Fault : testing::Test {
  SimulatedDisk disk{1};
  std::unique_ptr<Store> store = open_file_store(disk, "data");
  SimulatedBroker world{*store, 1, {.segment_bytes_max = 64 << 10, .cache_bytes = 0}};
  QueuePtr queue = world.create("orders");
  const std::string kilobyte = std::string(1024, 'x');

  Outcome try_send(const std::string& channel, const std::string& text) {
    try {
      world.send(queue, channel, text);
    } catch (const Refusal& refusal) {
      return refusal.outcome();
    }
    return pb::OK;
  }

  // Returns how many were accepted.
  std::uint64_t fill_disk() {
    disk.set_capacity(2 << 20);
    std::uint64_t sent = 0;
    while (try_send("", kilobyte + kilobyte + kilobyte) == pb::OK) ++sent;
    return sent;
  }

  std::uint64_t drain(const Selector& selector = {}) {
    std::uint64_t taken = 0;
    for (std::vector<Delivery> batch; !(batch = world.receive(queue, {.selector = selector})).empty(); ++taken) {
      EXPECT_EQ(world.remove(queue, batch[0].receipt), pb::OK);
    }
    return taken;
  }

  std::vector<std::string> files(const std::string& text) {
    std::vector<std::string> names = disk.list("data/shard-0");
    std::erase_if(names, [&](const std::string& name) { return name.find(text) == std::string::npos; });
    return names;
  }

  void churn(int messages) {
    for (int sent = 0; sent < messages; ++sent) {
      world.send(queue, "busy", kilobyte);
      drain(exact_selector("busy"));
    }
    world.loops.settle();
  }
};

TEST_F(Fault, AFullDiskRefusesSendsButDrainsAndThenRecovers) {
  const std::uint64_t sent = fill_disk();
  EXPECT_GT(sent, 300U);
  EXPECT_EQ(try_send("", "more"), pb::STORE_FULL);
  world.restart();
  EXPECT_EQ(drain(), sent);
  world.loops.wait(1s);
  EXPECT_EQ(try_send("", "more"), pb::OK);
}

TEST_F(Fault, AFullDiskDrainsPastAMessageThatNobodyTakes) {
  world.send(queue, "ancient", "still here", 900s);
  const std::uint64_t sent = fill_disk();
  EXPECT_EQ(drain(), sent);
  world.loops.wait(1s);
  EXPECT_EQ(try_send("", "more"), pb::OK);
  EXPECT_EQ(world.count(queue).delayed(), 1U);
}

TEST_F(Fault, AFullDiskDrainsPastBodiesThatManyGroupsShare) {
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  queue = world.create_grouped("events", 31);
  const QueuePtr group = world.broker().catalog().find(queue->definition().groups(31).queue());
  for (int sent = 0; sent < 20; ++sent) world.send(queue, "", std::string(4096, 'g'));
  queue = world.broker().catalog().dead_letter_queue_of(queue->id());  // Any other queue of that shard.
  const std::uint64_t sent = fill_disk();
  EXPECT_EQ(drain(), sent);
  world.loops.wait(1s);
  EXPECT_EQ(try_send("", "more"), pb::OK);
  EXPECT_EQ(world.receive(group, {.limit = 20}).size(), 20U);
}

TEST_F(Fault, AFullDiskStillDeletesAQueue) {
  fill_disk();
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  world.loops.wait(1s);
  queue = world.create("again");
  EXPECT_EQ(try_send("", "more"), pb::OK);
}

TEST_F(Fault, SpaceFreedBySomeoneElseIsNoticedWithoutTraffic) {
  fill_disk();
  disk.set_capacity(4 << 20);
  world.loops.wait(1s);
  EXPECT_EQ(try_send("", "more"), pb::OK);
}

TEST_F(Fault, ADiskThatKeepsFailingLeavesNoTrailOfFiles) {
  world.send(queue, "", "before");
  disk.limit_files_to(0);
  for (int second = 0; second < 100; ++second) {
    EXPECT_EQ(try_send("", "during"), pb::UNAVAILABLE);
    world.loops.wait(1s);
  }
  EXPECT_LE(files(".log").size(), 2U);
  disk.limit_files_to(SIZE_MAX);
  world.loops.wait(10s);
  EXPECT_EQ(drain(), 1U);
}

TEST_F(Fault, TheCatalogGoesOnWhicheverStepOfAChangeFails) {
  for (std::uint64_t step = 0; step < 12; ++step) {
    world.restart();
    world.loops.settle();
    disk.fail_after(step);
    try {
      world.create("doubtful-" + std::to_string(step));
    } catch (const Refusal& refusal) {
      EXPECT_EQ(refusal.outcome(), pb::UNAVAILABLE);
    }
    disk.stop_failing();
    EXPECT_NE(world.create("certain-" + std::to_string(step)), nullptr);
  }
}

TEST_F(Fault, ADamagedBodyIsSetAsideAndItsChannelGoesOn) {
  pb::Settings settings = plain_settings();
  settings.set_fifo(true);
  settings.set_deduplicate_by_content(true);
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  queue = world.create("orders.fifo", settings);
  const MessageId first = world.send(queue, "a", "the first body").id;
  world.send(queue, "a", "the second body");
  ASSERT_EQ(disk.damage("the first body"), 1);
  world.restart();

  EXPECT_EQ(world.receive(queue, {.wait = 5s}).at(0).body.text(), "the second body");
  world.loops.settle();
  EXPECT_THAT(files("damaged"), testing::ElementsAre("damaged-" + std::to_string(first)));
  EXPECT_EQ(world.count(queue).ready() + world.count(queue).in_flight(), 1U);
}

TEST_F(Fault, DamageCostsOneMessageOfABatchWhetherOrNotItsReadHadToWait) {
  for (int round = 0; round < 4; ++round) {
    const std::string doomed = "doomed in round " + std::to_string(round);
    std::vector<Outgoing> batch(3);
    for (const int at : {0, 1, 2}) batch[at].body.set_text(at == 1 ? doomed : std::to_string(at));
    world.finish(world.broker().send(queue, std::move(batch), {}));
    ASSERT_EQ(disk.damage(doomed), 1);

    std::vector<std::string> texts;
    for (const Delivery& delivery : world.receive(queue, {.limit = 3})) texts.push_back(delivery.body.text());
    EXPECT_THAT(texts, testing::ElementsAre("0", "2"));
  }
  world.loops.settle();
  EXPECT_EQ(files("damaged").size(), 4U);
}

TEST_F(Fault, ABodyThatTheDiskHasAtHandNeedsNoOtherThread) {
  for (const char* text : {"opens the file", "a", "b"}) world.send(queue, "", text);
  world.receive(queue);
  world.readers.held = true;
  PollCall& one = world.park(queue);
  PollCall& other = world.park(queue);
  EXPECT_NE(one.ended(), other.ended());
  world.readers.held = false;
  world.loops.settle();
  EXPECT_EQ(one.result.value().at(0).body.text() + other.result.value().at(0).body.text(), "ab");
}

TEST_F(Fault, TheCleanerGetsPastAnUnreadableFrameAndSoHealsTheLog) {
  world.send(queue, "ancient", "still here");
  ASSERT_EQ(disk.damage("ancient"), 1);
  churn(100);
  EXPECT_LT(files(".log").size(), 10U);
  world.restart();
  EXPECT_EQ(world.receive(queue).at(0).body.text(), "still here");
}

TEST_F(Fault, AWildClockAtStartExpiresNothingAndTimeStillPasses) {
  world.send(queue, "", "a");
  world.restart(24h * 3650);
  EXPECT_EQ(world.count(queue).ready(), 1U);
  world.send(queue, "", "b");
  world.restart(-24h * 3650);
  EXPECT_EQ(world.count(queue).ready(), 2U);
  world.restart(24h * 5);
  EXPECT_EQ(world.count(queue).ready(), 0U);
}

TEST(SlowDisk, SendsPastTheLimitAreTurnedAwayAndTheRestAreKept) {
  WatchedStore store;
  SimulatedBroker world(store);
  const QueuePtr queue = world.create("orders");
  world.writers.held = true;
  std::vector<Call<std::vector<Sent>>> sends(80);
  for (auto& send : sends) {
    world.begin(send, world.broker().send(queue, one_message("", std::string(1 << 20, 'x')), {}));
    world.loops.settle();
  }
  const auto refused = std::ranges::count(sends, pb::UNAVAILABLE, &Call<std::vector<Sent>>::refusal);
  EXPECT_GE(refused, 80 - 64 - 4);
  EXPECT_LE(refused, 80 - 63);
  world.writers.held = false;
  world.loops.settle();
  EXPECT_EQ(world.count(queue).ready(), sends.size() - refused);
}

TEST(CatalogInDoubt, IsSettledWithoutAnotherChange) {
  WatchedStore store;
  SimulatedBroker world(store);
  const QueuePtr queue = world.create("orders");
  store.next_append = WatchedStore::Fault::frame_kept;
  EXPECT_THROW(world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); }), Refusal);
  world.loops.wait(1s);
  EXPECT_EQ(world.broker().catalog().find("orders"), nullptr);
}

TEST(Cleaner, LetsDeduplicationIdsExpireWhereTheyAreUnlessTheyHoldTooMuchOfTheLog) {
  for (const std::size_t body_bytes : {100, 10'000}) {
    WatchedStore store;
    SimulatedBroker world(store, 1, {.segment_bytes_max = 4096});
    pb::Settings settings = plain_settings();
    settings.set_fifo(true);
    settings.set_deduplicate_by_content(true);
    const QueuePtr queue = world.create("orders.fifo", settings);
    const auto send = [&](int number) {
      return world.send(queue, "a", std::to_string(number).append(body_bytes, 'x'));
    };
    constexpr int messages = 200;
    std::vector<MessageId> ids;
    for (int number = 0; number < messages; ++number) {
      ids.push_back(send(number).id);
      world.remove(queue, world.receive(queue).at(0).receipt);
    }
    world.loops.settle();
    EXPECT_EQ(store.frame_reads == 0, body_bytes == 100);
    EXPECT_LT(store.bytes_kept(), messages * 1300);
    world.restart();
    for (int number = 0; number < messages; ++number) ASSERT_EQ(send(number).id, ids[number]);
    world.loops.wait(6min);
    EXPECT_LT(store.bytes_kept(), 20'000U);
  }
}

TEST(Cleaner, RestsWhenChannelNamesOutweighBodies) {
  WatchedStore store;
  SimulatedBroker world(store, 1, {.segment_bytes_max = 4096});
  const QueuePtr queue = world.create("orders");
  for (int sent = 0; sent < 300; ++sent) world.send(queue, std::string(256, 'c'), "x");
  int steps = 0;
  while (steps < 10'000 && world.loops.step()) ++steps;
  EXPECT_LT(steps, 10'000);
}

}  // namespace
}  // namespace sluice
