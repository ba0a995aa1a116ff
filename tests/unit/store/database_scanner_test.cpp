#include "store/postgres/database_scanner.h"

#include <future>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "store/log_driver.h"
#include "store/own_postgres.h"
#include "store/postgres/postgres_store.h"
#include "store/too_new.h"

namespace sluice {
namespace {

class DatabaseScan : public testing::Test {
 protected:
  DatabaseScan() { writer.recover(); }

  // The facts of each frame are its number.
  void write_segments(int segments, int frames_in_each) {
    for (int segment = 0; segment < segments; ++segment) {
      if (writer.next().offset > 0) writer.start_segment();
      for (int frame = 0; frame < frames_in_each; ++frame) writer.append(std::to_string(writer.next().number));
    }
  }

  postgres::Rows sql(const std::string& statement) {
    return session.run(statement, {}, std::chrono::steady_clock::now() + Seconds{60});
  }

  int tables() { return sql("SELECT FROM pg_tables WHERE tablename LIKE 'shard-0/%'").size(); }

  static std::vector<std::string> facts_in(LogScanner& log) {
    std::vector<std::string> facts;
    while (const std::optional<LogScanner::Entry> entry = log.next()) facts.push_back(entry->facts);
    return facts;
  }

  const std::string url = OwnPostgres::empty_database();
  postgres::PostgresStore store{url};
  postgres::Connection session{url};
  LogDriver writer{store};
};

TEST_F(DatabaseScan, ReadsOneMomentAndKeepsItsTablesUntilItEnds) {
  write_segments(2, 1);
  const BodyPlace place = writer.append("3", "kept");
  std::unique_ptr<StoreScanner> scanner = postgres::scan_database(url);
  writer.append("later");
  writer.append_alone("later still");

  std::unique_ptr<LogScanner> log = scanner->scan("shard-0");
  EXPECT_THAT(facts_in(*log), testing::ElementsAre("1", "2", "3"));
  EXPECT_EQ(open_body(log->read_bodies({&place, 1}).at(0), 3), "kept");
  EXPECT_THAT(log->damage(), testing::IsEmpty());

  log.reset();
  scanner.reset();
  sql(R"(DO $$ BEGIN LOCK sluice."shard-0/1"; END $$)");  // Waits for the scanner's session to end.
  writer.append_alone("last");
  EXPECT_EQ(tables(), 1);
}

TEST_F(DatabaseScan, HoldsOneLockForALogAndNoSnapshot) {
  write_segments(20, 1);
  const std::unique_ptr<StoreScanner> scanner = postgres::scan_database(url);
  EXPECT_EQ(facts_in(*scanner->scan("shard-0")).size(), 20);
  EXPECT_EQ(sql("SELECT FROM pg_locks JOIN pg_class ON oid = relation WHERE relname LIKE 'shard-0/%'").size(), 1);
  EXPECT_EQ(sql("SELECT FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xmin IS NULL").size(), 1);
}

TEST_F(DatabaseScan, GoesOnWhenATableIsDroppedAndALogIsBornWhileItWaitsForALock) {
  write_segments(1, 1);
  sql("BEGIN");
  sql(R"(LOCK sluice."shard-0/1")");
  auto opening = std::async(std::launch::async, [&] { return postgres::scan_database(url); });
  while (sql("SELECT FROM pg_locks WHERE NOT granted").size() == 0) std::this_thread::sleep_for(Millis{5});
  writer.append_alone("second");
  LogDriver newborn(store, "shard-1");
  newborn.recover();
  newborn.append("first");
  sql(R"(DROP TABLE sluice."shard-0/1")");
  sql("UPDATE sluice.logs SET kept_from = 2 WHERE name = 'shard-0'");
  sql("COMMIT");

  const std::unique_ptr<StoreScanner> scanner = opening.get();
  writer.append_alone("later");
  newborn.append_alone("later");
  const std::unique_ptr<LogScanner> log = scanner->scan("shard-0");
  EXPECT_THAT(facts_in(*log), testing::ElementsAre("second"));
  EXPECT_THAT(log->damage(), testing::IsEmpty());
  EXPECT_THAT(facts_in(*scanner->scan("shard-1")), testing::ElementsAre("first"));
}

TEST_F(DatabaseScan, ReadsASegmentThatTakesSeveralFetchesAndAnyChoiceOfBodies) {
  std::vector<BodyPlace> places;
  for (const char letter : {'a', 'b', 'c', 'd'}) places.push_back(writer.append("", std::string(3 << 20, letter)));
  places.push_back(writer.append("", "small"));
  writer.start_segment();
  places.push_back(writer.append("", "next"));
  const std::unique_ptr<StoreScanner> scanner = postgres::scan_database(url);
  const std::unique_ptr<LogScanner> log = scanner->scan("shard-0");
  EXPECT_EQ(facts_in(*log).size(), 6);

  const BodyPlace text{1, places[4].offset + body_prefix_bytes, 2};
  const std::vector<BodyPlace> wanted{places[2], text, {1, text.offset + 2, 3}, {1, 1 << 30, 9}, places[5]};
  const std::vector<std::string> bodies = log->read_bodies(wanted);
  EXPECT_TRUE(open_body(bodies.at(0), 3) == std::string(3 << 20, 'c'));
  EXPECT_THAT(std::vector(bodies.begin() + 1, bodies.end()),
              testing::ElementsAre("sm", "all", "", testing::EndsWith("next")));
}

TEST_F(DatabaseScan, NamesWhatIsDamagedAndGoesOnPastIt) {
  write_segments(6, 2);
  writer.keep_from(2);
  writer.append("13");
  sql(R"(DROP TABLE sluice."shard-0/2", sluice."shard-0/4")");
  sql(R"(UPDATE sluice."shard-0/5" SET facts = 'rot' WHERE start > 0)");
  sql(R"(DELETE FROM sluice."shard-0/6" WHERE facts = '13')");
  const std::unique_ptr<StoreScanner> scanner = postgres::scan_database(url);
  const std::unique_ptr<LogScanner> log = scanner->scan("shard-0");
  EXPECT_THAT(facts_in(*log), testing::ElementsAre("5", "6", "9", "11", "12"));
  EXPECT_THAT(log->damage(),
              testing::ElementsAre(R"(sluice."shard-0/2": every frame before 5 is unreadable)",
                                   R"(sluice."shard-0/5", before offset 0: frames 7 to 8 are unreadable)",
                                   R"(sluice."shard-0/6", before offset 0: frame 10 is unreadable)",
                                   "the end of the log shard-0: frame 13 is unreadable"));
}

TEST_F(DatabaseScan, RefusesANewerFormat) {
  sql(fmt::format("UPDATE sluice.cluster SET version = {}", newest_format_level + 1));
  EXPECT_THROW(postgres::scan_database(url), StoreTooNew);
}

}  // namespace
}  // namespace sluice
