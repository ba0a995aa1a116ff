// What the store on PostgreSQL promises beyond the contract: fencing, and a schema that looks after itself.

#include <future>

#include <gmock/gmock.h>

#include "store/own_postgres.h"
#include "store/postgres/postgres_roster.h"
#include "store/postgres/postgres_store.h"
#include "store/postgres/schema.h"

namespace sluice::postgres {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The store as one member sees it.
struct MembersStore : Store {
  MembersStore(PostgresStore& shared, NodeId member) : store(shared), node(member) {}
  std::unique_ptr<Log> open_log(std::string_view name) override { return store.open_log_for(node, name); }

  PostgresStore& store;
  NodeId node;
};

class Postgres : public testing::Test {
 protected:
  Postgres() { first.recover(); }

  LogDriver driver_of(NodeId node) {
    MembersStore view(store, node);
    return LogDriver(view);
  }

  std::uint64_t count(const std::string& rows) { return sql.run("SELECT count(*) FROM " + rows).number(0, 0); }

  void wait_for(const std::string& rows) {
    while (count(rows) == 0) std::this_thread::sleep_for(Millis{2});
  }

  std::string url = OwnPostgres::empty_database();
  PostgresStore store{url};
  Database sql{url, 1, Seconds{60}};
  PostgresRoster roster{sql};
  LogDriver first{store};
  LogDriver second{store};
};

TEST_F(Postgres, AfterATakeoverTheOldOwnerCanNeitherAppendNorTrim) {
  first.append("a");
  first.start_segment();
  first.keep_from(2);
  first.append("b");
  EXPECT_THAT(second.recover(), ElementsAre("b"));
  EXPECT_THROW(first.append("late"), Fenced);
  EXPECT_THROW(first.log().release_before(2), Fenced);
  EXPECT_EQ(count("sluice.\"shard-0/1\""), 1);
  EXPECT_THAT(second.recover(), ElementsAre("b"));
}

TEST_F(Postgres, AnAppendThatWaitsBehindATakeoverFails) {
  first.append("a");
  Database taker(url, 1, Seconds{60});
  taker.run("BEGIN");
  taker.run("SELECT " + declaring_level("sluice.take_over(name, token, last_frame, last_hash, 7, 0)") +
            " FROM sluice.logs");
  auto late = std::async(std::launch::async, [&] { first.append("late"); });
  wait_for("pg_locks WHERE NOT granted");
  taker.run("COMMIT");
  EXPECT_THROW(late.get(), StoreError);
  EXPECT_THAT(second.recover(), ElementsAre("a"));
}

TEST_F(Postgres, AnOwnerThatVanishedBeforeItsCommitDoesNotBlockTheTakeover) {
  first.append("a");
  Database vanished(url, 1, Seconds{60});
  vanished.run("BEGIN");
  vanished.run("UPDATE sluice.logs SET last_frame = 2");
  wait_for("pg_stat_activity WHERE state = 'idle in transaction' AND xact_start < now() - interval '1 second'");
  EXPECT_THAT(second.recover(), ElementsAre("a"));
}

TEST_F(Postgres, AnOwnerNoticesThatTheDatabaseHasLostOrReplacedItsLastFrame) {
  first.append("a");
  sql.run("UPDATE sluice.logs SET last_hash = last_hash # 1");
  EXPECT_THROW(first.append("b"), Fenced);
  sql.run("UPDATE sluice.logs SET last_hash = last_hash # 1, last_frame = 0");
  EXPECT_THROW(first.append("b"), Fenced);
}

TEST_F(Postgres, AMembersLogIsTakenOnlyOnceItIsGivenUpOrTheMemberEvicted) {
  roster.join({.id = 1});
  roster.join({.id = 2});
  LogDriver one = driver_of(1);
  LogDriver two = driver_of(2);
  one.recover();
  EXPECT_THROW(two.recover(), Fenced);
  EXPECT_THROW(second.recover(), Fenced);
  dynamic_cast<OwnedLog&>(one.log()).give_up();
  EXPECT_THROW(one.append("late"), Fenced);
  two.recover();

  const Member seen = roster.view().members.at(1);
  EXPECT_TRUE(roster.beat(seen));
  roster.evict(seen);
  EXPECT_EQ(roster.view().owners[0], 2) << "it has beaten since";
  roster.evict(roster.view().members.at(1));
  EXPECT_FALSE(roster.beat(seen));
  EXPECT_THROW(two.recover(), Fenced);
  one.recover();
  EXPECT_EQ(roster.view().owners[0], 1);
}

TEST_F(Postgres, ACommitThatWasOnlyLocalIsAFailedAppendWhateverTheSessionsSettings) {
  PostgresStore careless(url + "&options=--synchronous_commit%3Doff%20--client_min_messages%3Derror");
  LogDriver driver(careless);
  driver.recover();
  const AbsentStandby absent(url);
  // The setting takes effect a little later, so appends go on until one waits.
  auto appending = std::async(std::launch::async, [&] {
    for (;;) driver.append("a");
  });
  wait_for("pg_stat_activity WHERE wait_event = 'SyncRep'");
  sql.run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
  EXPECT_THAT([&] { appending.get(); }, ThrowsMessage<StoreError>(HasSubstr("only local")));
}

TEST_F(Postgres, ReleasedSegmentsLeaveNoTableEvenIfADumpHeldOneForAWhile) {
  first.append("read by the dump");
  sql.run("BEGIN");
  sql.run("SELECT FROM sluice.\"shard-0/1\"");
  for (int segment = 0; segment < 40; ++segment) first.append_alone("facts");
  sql.run("COMMIT");
  EXPECT_EQ(count("pg_tables WHERE tablename LIKE 'shard-0/%'"), 41);
  first.append_alone("facts");
  EXPECT_EQ(count("pg_tables WHERE tablename LIKE 'shard-0/%'"), 1);
}

TEST_F(Postgres, AMissingOrAlteredFrameIsDamage) {
  for (const char* facts : {"a", "b", "c"}) first.append(facts);
  for (const char* harm : {"DELETE FROM sluice.\"shard-0/1\" WHERE facts = 'c'",
                           "UPDATE sluice.\"shard-0/1\" SET facts = 'x' WHERE facts = 'b'",
                           "DELETE FROM sluice.\"shard-0/1\" WHERE facts = 'a'"}) {
    sql.run(harm);
    EXPECT_THROW(second.recover(), StoreDamaged) << harm;
    EXPECT_THROW(first.log().read_frames(1, 0, first.next().offset, 1 << 20), StoreDamaged) << harm;
  }
}

TEST_F(Postgres, AFollowerReadsOnlyWhatIsNewUnlessItsLastFrameHasGone) {
  const auto follower = store.open_log_for(0, "shard-0");
  const auto follow = [&] {
    std::vector<std::string> news;
    follower->follow([&](SegmentId, std::string_view facts) { news.emplace_back(facts); });
    return news;
  };
  first.append("a");
  EXPECT_THAT(follow(), ElementsAre("a"));
  first.append("b");
  EXPECT_THROW(follower->confirm(), Fenced);
  first.start_segment();
  first.append("c");
  EXPECT_THAT(follow(), ElementsAre("b", "c"));
  follower->confirm();
  first.append_alone("d");
  EXPECT_THAT(follow(), ElementsAre("d"));
}

TEST_F(Postgres, SeveralProcessesMayCreateTheSchemaAtOnceButNoneUsesANewerOne) {
  OwnPostgres::empty_database();
  std::vector<std::future<void>> starts(4);
  for (auto& start : starts) start = std::async(std::launch::async, [&] { const PostgresStore opened(url); });
  for (auto& start : starts) start.get();
  EXPECT_EQ(count("sluice.cluster"), 1);
  sql.run("UPDATE sluice.cluster SET version = 3");
  EXPECT_THAT([&] { const PostgresStore opened(url); }, ThrowsMessage<StoreError>(HasSubstr("format level 3")));
}

TEST_F(Postgres, OnlyOneOfTwoUpgradesAtOnceRaisesTheLevel) {
  sql.run("UPDATE sluice.cluster SET version = 1");
  Database other(url, 1, Seconds{60});
  auto racing = std::async(std::launch::async, [&] { return upgrade_schema(other); });
  EXPECT_NE(upgrade_schema(sql), racing.get());
  EXPECT_EQ(read_format_level(sql), newest_format_level);
}

}  // namespace
}  // namespace sluice::postgres
