#include "backup/image.h"

#include <set>

#include <gmock/gmock.h>

#include "backup/backup_file.h"
#include "backup/loader.h"
#include "store/file/directory_scanner.h"
#include "store/file/file_store.h"
#include "store/file/segment_file.h"
#include "store/log_driver.h"
#include "store/memory/memory_store.h"
#include "store/simulated_disk.h"
#include "store/too_new.h"
#include "support/simulated_broker.h"

namespace sluice {
namespace {

const Progress unwatched = [](std::string_view, std::uint64_t, std::uint64_t) {};

std::unique_ptr<Store> copy_of(Image& image) {
  std::unique_ptr<Store> store = open_memory_store();
  Loader loader(*store);
  export_image(image, [&](const pb::BackupPart& part) { loader.load(part); }, unwatched);
  return store;
}

std::vector<Delivery> ready_in(SimulatedBroker& world, const QueuePtr& queue) {
  pb::Peek request;
  request.set_limit(1000);
  return world.finish(world.broker().peek(queue, 0, request)).messages;
}

std::multiset<std::string> everything_in(SimulatedBroker& world) {
  world.loops.wait(5s);  // For moves to end.
  std::multiset<std::string> texts;
  for (const QueuePtr& queue : world.broker().catalog().all_queues()) {
    for (const Delivery& message : ready_in(world, queue)) texts.insert(message.body.text());
  }
  return texts;
}

// Messages go round between three shards, without end.
class Carousel {
 public:
  explicit Carousel(std::uint64_t seed) : disk(seed), world_(*store_, seed), random_(seed) {
    for (const char* name : {"a", "b", "c"}) {
      queues_.push_back(world_.create(name));
      for (int index = 0; index < 4; ++index) {
        world_.send(queues_.back(), "channel", *texts.insert(name + std::to_string(index)));
      }
    }
  }

  ~Carousel() { world_.loops.settle(); }

  // Starts some moves, and leaves them at any stage.
  void turn() {
    const QueuePtr& source = queues_[random_.below(3)];
    pb::Redrive request;
    for (const Delivery& message : ready_in(world_, source)) {
      pb::Redrive::Entry& entry = *request.add_entries();
      entry.set_sequence(sequence_of(message.local_id));
      entry.set_queue_name(queues_[random_.below(3)]->name());
    }
    world_.begin(calls_.emplace_back(), world_.broker().redrive(source, 0, request));
    for (std::uint64_t steps = random_.below(25); steps > 0 && world_.loops.step();) --steps;
  }

  SimulatedDisk disk;
  std::multiset<std::string> texts;

 private:
  std::unique_ptr<Store> store_ = open_file_store(disk, "data");
  std::list<Call<std::vector<Outcome>>> calls_;
  SimulatedBroker world_;
  Random random_;
  std::vector<QueuePtr> queues_;
};

TEST(Image, TakenAmidMovesHoldsEachMessageOnce) {
  for (std::uint64_t seed = 1; seed <= 15; ++seed) {
    Carousel carousel(seed);
    int turns_left = 150;
    const Progress meddle = [&](std::string_view, std::uint64_t done, std::uint64_t) {
      if (done % 3 == 0 && turns_left-- > 0) carousel.turn();
    };
    for (int turns = 0; turns < 5; ++turns) carousel.turn();
    Image image(scan_directory(carousel.disk, "data"), meddle);
    EXPECT_THAT(image.damage(), testing::IsEmpty());

    const std::unique_ptr<Store> copy = copy_of(image);
    SimulatedBroker restored(*copy);
    EXPECT_EQ(everything_in(restored), carousel.texts) << "with seed " << seed;
  }
}

TEST(Image, OfALogWithHolesStillLetsMessagesMove) {
  Carousel carousel(1);
  for (int turns = 0; turns < 30; ++turns) carousel.turn();
  for (const SegmentName& name : list_segments(carousel.disk, "data/shard-1")) {
    const auto file = carousel.disk.open_for_writing(name.path("data/shard-1"));
    for (std::uint64_t at = block_bytes; at < file->size(); at += std::uint64_t{3} * block_bytes)
      file->write(at, "rot");
  }
  Image image(scan_directory(carousel.disk, "data"), unwatched);
  ASSERT_THAT(image.damage(), testing::Not(testing::IsEmpty()));

  const std::unique_ptr<Store> copy = copy_of(image);
  SimulatedBroker restored(*copy);
  const std::multiset<std::string> saved = everything_in(restored);
  ASSERT_THAT(saved, testing::Not(testing::IsEmpty()));
  for (const auto& [from, to] : {std::pair{"a", "b"}, {"b", "c"}, {"c", "b"}, {"b", "a"}}) {
    const QueuePtr source = restored.broker().catalog().find(from);
    pb::Redrive request;
    for (const Delivery& message : ready_in(restored, source)) {
      request.add_entries()->set_sequence(sequence_of(message.local_id));
      request.mutable_entries()->rbegin()->set_queue_name(to);
    }
    restored.finish(restored.broker().redrive(source, 0, request));
  }
  EXPECT_EQ(everything_in(restored), saved);
  EXPECT_EQ(restored.count(restored.broker().catalog().find("a")).ready(), saved.size());
}

TEST(Image, HoldsOneBodyForGroupsWhoseCopiesAreBeingMoved) {
  SimulatedDisk disk(1);
  const std::unique_ptr<Store> store = open_file_store(disk, "data");
  SimulatedBroker world(*store);
  const QueuePtr events = world.create_grouped("events", 3);
  world.create("elsewhere");
  pb::Redrive request;
  request.add_entries()->set_sequence(sequence_of(world.send(events, "", "shared").id));
  request.mutable_entries(0)->set_queue_name("elsewhere");
  std::list<Call<std::vector<Outcome>>> calls;
  for (const int group : {1, 3}) {
    const QueuePtr copies = world.broker().catalog().find(events->definition().groups(group).queue());
    world.begin(calls.emplace_back(), world.broker().redrive(copies, 0, request));
  }

  int moves_seen = 0;
  const PartSink inspect = [&](const pb::BackupPart& part) {
    if (!part.has_shard() || part.shard().shard() != events->shard_of(0)) return;
    EXPECT_EQ(part.shard().bodies_size(), 1);
    for (const pb::Fact& fact : part.shard().facts().facts()) moves_seen += fact.stored().has_move() ? 1 : 0;
  };
  while (world.loops.step()) {
    Image image(scan_directory(disk, "data"), unwatched);
    EXPECT_EQ(export_image(image, inspect, unwatched).messages, 4);
  }
  EXPECT_GT(moves_seen, 0);
}

TEST(BackupFile, WithAFactOrAPartOfAnUnknownKindIsTooNewAndNotDamaged) {
  pb::BackupPart with_unknown_fact;
  with_unknown_fact.mutable_shard()->mutable_facts()->add_facts();
  for (const pb::BackupPart& part : {with_unknown_fact, pb::BackupPart()}) {
    SimulatedDisk disk(1);
    disk.create_directories("/backups");
    BackupWriter writer(disk, "/backups/file");
    writer.begin(newest_format_level);
    writer.write(part);
    writer.finish();
    EXPECT_THROW(read_backup(disk, "/backups/file", {}, "", unwatched), StoreTooNew);
  }
}

TEST(BackupFile, NeverReplacesAFileThatAppearsMeanwhile) {
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/file";
  {
    BackupWriter writer(posix_file_system(), path);
    writer.begin(newest_format_level);
    posix_file_system().open_for_writing(path)->write(0, "mine");
    EXPECT_THAT([&] { writer.finish(); }, testing::ThrowsMessage<StoreError>(testing::HasSubstr("exists already")));
  }
  EXPECT_EQ(std::filesystem::file_size(path), 4);
  EXPECT_THAT(posix_file_system().list(directory.path()), testing::ElementsAre("file"));
}

TEST(BackupFile, IsNotWrittenThroughALinkInPlaceOfItsDraft) {
  const TemporaryDirectory directory;
  const std::string other = directory.path() + "/other";
  posix_file_system().open_for_writing(other)->write(0, "mine");
  std::filesystem::create_symlink(other, directory.path() + "/file.partial");
  BackupWriter writer(posix_file_system(), directory.path() + "/file");
  writer.begin(newest_format_level);
  writer.finish();
  EXPECT_EQ(std::filesystem::file_size(other), 4);
}

TEST(BackupFile, AfterAPowerCutIsWholeIfItWasFinishedAndOtherwiseWholeOrAbsent) {
  pb::BackupPart last;
  last.mutable_catalog()->set_snapshot(true);
  int finishes = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SimulatedDisk disk(seed);
    disk.lose_power_after(seed % 20);
    bool finished = true;
    try {
      BackupWriter writer(disk, "/backups/file");
      writer.begin(newest_format_level);
      writer.write(last);
      writer.finish();
    } catch (const StoreError&) {
      finished = false;
    }
    finishes += finished ? 1 : 0;
    disk.stop_failing();
    disk.cut_power();
    if (!finished && std::ranges::count(disk.list("/backups"), "file") == 0) continue;
    EXPECT_NO_THROW(read_backup(disk, "/backups/file", [](const pb::BackupPart&) {}, "", unwatched)) << seed;
  }
  EXPECT_GT(finishes, 0);
}

TEST(Loader, CutShortLeavesAStoreThatNoServerTakes) {
  const std::unique_ptr<Store> store = open_memory_store();
  const Loader loader(*store);
  SimulatedLoops loops(1);
  SimulatedLoops::Member& loop = loops.add();
  LocalBackend node(Platform{{&loop}, &loop, &loop, store.get()});
  EXPECT_THAT([&] { loops.finish(loop, node.start(1)); },
              testing::ThrowsMessage<StoreDamaged>(testing::HasSubstr("unfinished restore")));
  EXPECT_THROW(Loader{*store}, StoreError);
}

}  // namespace
}  // namespace sluice
