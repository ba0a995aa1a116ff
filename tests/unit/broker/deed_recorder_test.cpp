#include <gmock/gmock.h>

#include "catalog/audit_trail.h"
#include "store/file/file_store.h"
#include "store/simulated_disk.h"
#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

pb::AuditEntry purge_deed() {
  pb::AuditEntry deed;
  deed.set_action(pb::AuditEntry::PURGE);
  deed.set_queue("orders");
  return deed;
}

std::size_t entries_in_trail(SimulatedBroker& world) {
  return read_audit_trail(world.broker().catalog(), UINT64_MAX, SIZE_MAX).size();
}

void fill_disk_with_sends(SimulatedDisk& disk, SimulatedBroker& world, const QueuePtr& queue) {
  disk.set_capacity(4 << 20);
  const auto fill = [&] {
    for (;;) world.send(queue, "", std::string(7000, 'x'));
  };
  EXPECT_THROW(fill(), Refusal);
}

TEST(Deeds, APurgeSaysWhatEachSelectorHeldInAllPartitions) {
  WatchedStore store;
  SimulatedBroker world(store);
  pb::Settings settings = plain_settings();
  settings.set_partitions(3);
  const QueuePtr queue = world.create("orders", settings);
  for (const char* channel : {"a", "a", "b1", "b2", "b3", "b4", "c"}) world.send(queue, channel, "text");
  const auto purged =
      world.finish(world.broker().purge(queue, {parse_selector("b*"), exact_selector("none"), exact_selector("a")}));
  const auto messages = [](std::uint64_t count) { return testing::FieldsAre(count, false); };
  EXPECT_THAT(purged, testing::ElementsAre(messages(4), messages(0), messages(2)));
}

TEST(Deeds, ThoseThatArriveTogetherShareACommitAndEachWaitsForIt) {
  WatchedStore store;
  SimulatedBroker world(store);
  const int appends = store.appends;
  world.writers.held = true;
  std::list<Call<bool>> calls(200);
  for (Call<bool>& call : calls)
    world.begin(call, SimulatedLoops::with_result(world.broker().record_deed(purge_deed())));
  world.loops.settle();
  EXPECT_TRUE(std::ranges::none_of(calls, &Call<bool>::ended));
  world.writers.held = false;
  world.loops.settle();
  EXPECT_TRUE(std::ranges::all_of(calls, &Call<bool>::ended));
  EXPECT_EQ(store.appends, appends + 2);
  world.restart();
  EXPECT_EQ(entries_in_trail(world), 200);
}

TEST(Deeds, OnAFullDiskTheyAreNeverRefusedAndLeaveRoomToDeleteAQueue) {
  SimulatedDisk disk(1);
  const std::unique_ptr<Store> store = open_file_store(disk, "data");
  SimulatedBroker world(*store, 1, {.segment_bytes_max = 64 << 10});
  const QueuePtr queue = world.create("orders");
  fill_disk_with_sends(disk, world, queue);

  constexpr std::size_t deeds = 150;
  for (std::size_t done = 0; done < deeds; ++done) world.finish(world.broker().record_deed(purge_deed()));
  const std::size_t recorded = entries_in_trail(world);
  EXPECT_GT(recorded, 20);
  EXPECT_LT(recorded, deeds);

  world.edit([&](CatalogEdit& edit) {
    edit.set_actor({});
    edit.delete_queue(queue->id());
  });
  EXPECT_EQ(entries_in_trail(world), recorded + 1);
}

TEST(Deeds, TheReserveGrowsWithTheTrailSoAQueueCanBeDeletedAfterARestartOnAFullDisk) {
  SimulatedDisk disk(1);
  const std::unique_ptr<Store> store = open_file_store(disk, "data");
  SimulatedBroker world(*store, 1, {.segment_bytes_max = 64 << 10});
  const QueuePtr queue = world.create("orders");
  pb::AuditEntry deed = purge_deed();
  deed.mutable_selector()->set_text(std::string(250, 'c'));
  for (int commit = 0; commit < 20; ++commit) {
    world.edit([&](CatalogEdit& edit) {
      for (int added = 0; added < 100; ++added) edit.add_deed(deed);
    });
  }
  fill_disk_with_sends(disk, world, queue);
  world.restart();
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(queue->id()); });
  EXPECT_EQ(entries_in_trail(world), 2000);
}

}  // namespace
}  // namespace sluice
