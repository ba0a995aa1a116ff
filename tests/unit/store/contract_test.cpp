// What every store promises. A new store joins by adding one line at the end.

#include <algorithm>
#include <atomic>
#include <thread>

#include <gmock/gmock.h>

#include "store/file/file_store.h"
#include "store/log_driver.h"
#include "store/memory/memory_store.h"
#include "store/own_postgres.h"
#include "store/postgres/postgres_store.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

struct StoreKind {
  const char* name;
  std::unique_ptr<Store> (*open)(const std::string& directory);
};

class StoreContract : public testing::TestWithParam<StoreKind> {
 protected:
  StoreContract() { driver.recover(); }

  std::vector<std::string> restart() {
    driver = LogDriver(*store);
    return driver.recover();
  }

  TemporaryDirectory directory;
  std::unique_ptr<Store> store = GetParam().open(directory.path());
  LogDriver driver{*store};
};

TEST_P(StoreContract, ANewLogIsEmpty) {
  EXPECT_THAT(restart(), IsEmpty());
  EXPECT_THAT(driver.state(), FieldsAre(1, 1, Instant{}, IsEmpty(), std::nullopt));
}

TEST_P(StoreContract, RecoveryReplaysEveryFrameInOrderWithItsSegment) {
  driver.append("a");
  driver.append("");
  const std::uint32_t first_end = driver.next().offset;
  driver.start_segment();
  driver.append("c");
  const std::uint32_t second_end = driver.next().offset;

  std::vector<std::pair<SegmentId, std::string>> replayed;
  const LogState state = store->open_log("shard-0")->recover(
      [&](SegmentId id, std::string_view facts) { replayed.emplace_back(id, facts); });
  EXPECT_THAT(replayed, ElementsAre(FieldsAre(1, "a"), FieldsAre(1, ""), FieldsAre(2, "c")));
  EXPECT_THAT(state, FieldsAre(4, 3, from_millis(3000), ElementsAre(FieldsAre(1, first_end), FieldsAre(2, second_end)),
                               testing::_));
  // A file's last frame may have been torn, so only a database is written on in its last segment.
  EXPECT_EQ(state.open_salt, driver.log().distant() ? std::optional(driver.next().salt) : std::nullopt);
}

TEST_P(StoreContract, WritingGoesOnAfterEachRecovery) {
  const BodyPlace first = driver.append("a", "first");
  restart();
  restart();
  const BodyPlace second = driver.append("b", "second");
  driver.recover();
  driver.append("c");
  EXPECT_THAT(restart(), ElementsAre("a", "b", "c"));
  EXPECT_EQ(driver.body(first, 1), "first");
  EXPECT_EQ(driver.body(second, 2), "second");
}

TEST_P(StoreContract, LogsAreSeparate) {
  LogDriver catalog(*store, "catalog");
  catalog.recover();
  catalog.append("queue");
  driver.append("message");
  EXPECT_THAT(catalog.recover(), ElementsAre("queue"));
  EXPECT_THAT(restart(), ElementsAre("message"));
}

TEST_P(StoreContract, TheLastFrameDecidesWhatIsKeptEvenIfNothingWasReleased) {
  driver.append("dropped");
  driver.start_segment();
  driver.append("kept");
  driver.keep_from(2);
  driver.append("names the oldest");
  EXPECT_THAT(restart(), ElementsAre("kept", "names the oldest"));
  EXPECT_THAT(driver.state().segments, ElementsAre(FieldsAre(2, testing::_)));
}

TEST_P(StoreContract, ASegmentIsReadableUntilItIsReleased) {
  const BodyPlace old = driver.append("a", "old");
  driver.start_segment();
  driver.keep_from(2);
  const BodyPlace recent = driver.append("b", "recent");
  EXPECT_EQ(driver.body(old, 1), "old");
  driver.log().release_before(2);
  EXPECT_THROW(driver.log().read_body(old), StoreError);
  EXPECT_EQ(driver.body(recent, 2), "recent");
}

TEST_P(StoreContract, ReadsBodiesOfManySegmentsInTheOrderAsked) {
  std::vector<BodyPlace> places;
  for (int frame = 0; frame < 70; ++frame) {
    if (frame % 2 == 1) driver.start_segment();
    places.push_back(driver.append("facts", std::string(frame == 7 ? 50'000 : frame, 'b')));
  }
  std::ranges::reverse(places);
  places.push_back(places[3]);
  const BodiesRead read = driver.log().read_bodies(places);
  EXPECT_EQ(read.error, "");
  ASSERT_EQ(read.bodies.size(), places.size());
  for (std::size_t at = 0; at < places.size(); ++at) {
    const Sequence sequence = at == 70 ? 67 : 70 - at;
    EXPECT_EQ(open_body(read.bodies[at].value(), sequence).value().size(), sequence == 8 ? 50'000 : sequence - 1);
  }
  EXPECT_THAT(driver.log().read_bodies({}).bodies, IsEmpty());
}

TEST_P(StoreContract, ReadsAnyChoiceOfOneFramesBodies) {
  FrameBuilder builder(driver.log().alignment());
  builder.begin(driver.next().segment, 0);
  std::vector<BodyPlace> all;
  all.reserve(6);
  for (Sequence sequence = 0; sequence < 6; ++sequence)
    all.push_back(builder.add_body(sequence, std::string(3000 + sequence, 'b')));
  driver.log().append(builder.seal(driver.next(), "facts"));

  const std::vector<Sequence> chosen{4, 0, 1, 5, 1, 2};
  std::vector<BodyPlace> places(chosen.size());
  std::ranges::transform(chosen, places.begin(), [&](Sequence sequence) { return all[sequence]; });
  const BodiesRead read = driver.log().read_bodies(places);
  for (std::size_t at = 0; at < chosen.size(); ++at)
    EXPECT_EQ(open_body(read.bodies.at(at).value(), chosen[at]).value().size(), 3000 + chosen[at]);
}

TEST_P(StoreContract, ReportsBodiesThatItCannotReadWithoutThrowing) {
  const BodyPlace released = driver.append("a", "old");
  const BodyPlace kept = driver.append_alone("b", "recent");
  const BodiesRead read = driver.log().read_bodies({&released, 1});
  EXPECT_THAT(read.bodies, ElementsAre(std::nullopt));
  EXPECT_NE(read.error, "");

  // A file that ends early is damaged. For the other stores the body is only missing.
  const std::vector<BodyPlace> places{kept, {kept.segment, 1 << 30, 20}};
  const BodiesRead partly = driver.log().read_bodies(places);
  EXPECT_EQ(open_body(partly.bodies.at(0).value(), 2), "recent");
  const bool damaged = GetParam().name == std::string_view("files");
  EXPECT_EQ(partly.bodies.at(1), damaged ? std::optional<std::string>("") : std::nullopt);
  EXPECT_EQ(partly.error.empty(), damaged);
}

TEST_P(StoreContract, ReadsFramesUpToTheEndOrTheBytesWanted) {
  driver.append("a");
  const std::uint32_t size = driver.next().offset;
  const BodyPlace place = driver.append("b", "mine");
  driver.append("c");
  const auto facts_read = [&](std::uint32_t offset, std::uint32_t end, std::uint32_t wanted) {
    std::string facts;
    for (const StoredFrame& frame : driver.log().read_frames(1, offset, end, wanted)) facts += frame.facts();
    return facts;
  };
  EXPECT_EQ(facts_read(0, 3 * size, 1 << 20), "abc");
  EXPECT_EQ(facts_read(0, 2 * size, 1 << 20), "ab");
  EXPECT_EQ(facts_read(0, 3 * size, 2 * size), "ab");
  EXPECT_EQ(facts_read(size, 3 * size, 0), "b");
  EXPECT_EQ(facts_read(0, 0, 1 << 20), "");

  const StoredFrame frame = driver.log().read_frames(1, size, 3 * size, 1).at(0);
  EXPECT_EQ(frame.bytes.size(), size);
  EXPECT_EQ(open_body(frame.bytes.substr(place.offset - frame.offset, place.bytes), 2), "mine");
}

TEST_P(StoreContract, TakesAFrameLargerThanAnySegment) {
  const std::string body(40 << 20, 'b');
  const std::string facts(2 << 20, 'f');
  const BodyPlace place = driver.append(facts, body);
  EXPECT_TRUE(restart() == std::vector{facts});
  EXPECT_TRUE(driver.body(place, 1) == body);
}

TEST_P(StoreContract, OtherThreadsReadWhileFramesAreAppended) {
  std::vector<BodyPlace> places(60);
  std::atomic<std::size_t> appended = 0;
  const auto read_all = [&] {
    for (std::size_t index = 0; index < places.size(); ++index) {
      appended.wait(index);
      for (const std::size_t at : {index, index / 2}) EXPECT_EQ(driver.body(places[at], at + 1), std::to_string(at));
    }
  };
  const std::jthread one(read_all);
  const std::jthread another(read_all);
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (index % 4 == 3) driver.start_segment();
    places[index] = driver.append("facts", std::to_string(index));
    ++appended;
    appended.notify_all();
  }
}

INSTANTIATE_TEST_SUITE_P(
    Stores, StoreContract,
    testing::Values(StoreKind{"memory", [](const std::string&) { return open_memory_store(); }},
                    StoreKind{"files",
                              [](const std::string& path) { return open_file_store(posix_file_system(), path); }},
                    StoreKind{"postgres",
                              [](const std::string&) -> std::unique_ptr<Store> {
                                return std::make_unique<postgres::PostgresStore>(OwnPostgres::empty_database());
                              }}),
    [](const auto& kind) { return kind.param.name; });

}  // namespace
}  // namespace sluice
