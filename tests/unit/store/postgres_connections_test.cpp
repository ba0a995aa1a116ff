// How a node shares out its connections, and what it makes of the database's limits, settings and timeouts.

#include <deque>
#include <future>

#include <gmock/gmock.h>

#include "store/own_postgres.h"
#include "store/postgres/postgres_store.h"

namespace sluice::postgres {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// `url` logs in as a role that is not a superuser, so that limits apply to it.
class PostgresConnections : public testing::Test {
 protected:
  PostgresConnections() {
    admin.run("CREATE ROLE " + role + " LOGIN");
    admin.run("GRANT CREATE ON DATABASE postgres TO " + role);
  }

  void alter_role(const std::string& change) { admin.run("ALTER ROLE " + role + " " + change); }

  std::uint64_t sessions(const std::string& condition = "true") {
    return admin.run("SELECT count(*) FROM pg_stat_activity WHERE usename = $1 AND " + condition, {role}).number(0, 0);
  }

  static void wait_until(const std::function<bool()>& condition) {
    while (!condition()) std::this_thread::sleep_for(Millis{2});
  }

  std::shared_ptr<ConnectionPool> node_pool(std::size_t connections) {
    auto pool = std::make_shared<ConnectionPool>(url, connections);
    pool->open_for_node();
    return pool;
  }

  // Borrows until the pool has no more for this borrower.
  static std::vector<std::unique_ptr<Connection>> borrow_all(ConnectionPool& pool, Borrower& borrower) {
    std::vector<std::unique_ptr<Connection>> held;
    try {
      for (;;) held.push_back(pool.borrow(borrower, Deadline{}));
    } catch (const StoreError&) {
      return held;
    }
  }

  static Deadline patiently() { return std::chrono::steady_clock::now() + Seconds{60}; }

  static inline int roles_made = 0;
  std::string admin_url = OwnPostgres::empty_database();
  Database admin{admin_url, 1, Seconds{60}};
  std::string role = "node" + std::to_string(++roles_made);
  std::string url = admin_url + "&user=" + role;
};

TEST_F(PostgresConnections, NeitherOneLogNorOneUseTakesAllAndTheHeartbeatAlwaysHasOne) {
  for (const auto& [greedy, other] : {std::pair{Use::read, Use::write}, {Use::write, Use::read}}) {
    wait_until([&] { return sessions() == 0; });
    const auto pool = node_pool(8);
    std::array<Borrower, 6> borrowers{{{greedy}, {greedy}, {greedy}, {other}, {Use::catalog}, {Use::heartbeat}}};
    std::vector<std::vector<std::unique_ptr<Connection>>> held;
    held.reserve(borrowers.size());
    for (Borrower& borrower : borrowers) held.push_back(borrow_all(*pool, borrower));
    using testing::SizeIs;
    EXPECT_THAT(held, testing::ElementsAre(SizeIs(3), SizeIs(3), SizeIs(0), SizeIs(1), SizeIs(0), SizeIs(1)));
    EXPECT_EQ(sessions(), 8);
  }
}

TEST_F(PostgresConnections, ARefusedConnectionFailsNoStatementIsLoggedOnceAndIsAskedForAgain) {
  alter_role("CONNECTION LIMIT 2");
  const auto pool = node_pool(4);
  std::deque<Database> logs;
  for (const Use use : {Use::write, Use::write, Use::read, Use::read}) logs.emplace_back(pool, use, Seconds{60});
  const auto run_all_at_once = [&] {
    std::vector<std::future<Rows>> runs;
    runs.reserve(logs.size());
    for (Database& log : logs) runs.push_back(std::async([&log] { return log.run("SELECT pg_sleep(0.02)"); }));
    for (auto& run : runs) run.get();
  };
  testing::internal::CaptureStderr();
  for (int round = 0; round < 3; ++round) EXPECT_NO_THROW(run_all_at_once());
  const std::string logged = testing::internal::GetCapturedStderr();
  EXPECT_THAT(logged, HasSubstr("goes on with 2 of 4"));
  EXPECT_EQ(std::ranges::count(logged, '\n'), 1);

  alter_role("CONNECTION LIMIT -1");
  while (sessions() < 4) run_all_at_once();
}

TEST_F(PostgresConnections, AHeartbeatThatLostItsConnectionAtTheLimitGetsTheNextThatIsFree) {
  const auto pool = node_pool(4);
  Borrower writer{Use::write};
  std::unique_ptr<Connection> busy = pool->borrow(writer, patiently());
  const std::uint64_t busy_process = busy->run("SELECT pg_backend_pid()::bigint", {}, patiently()).number(0, 0);
  alter_role("CONNECTION LIMIT 1");
  admin.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1 AND pid <> $2",
            {role, busy_process});
  wait_until([&] { return sessions() == 1; });

  Borrower heartbeat{Use::heartbeat};
  auto beat = std::async(std::launch::async, [&] { return pool->borrow(heartbeat, patiently()); });
  pool->give_back(writer, std::move(busy));
  EXPECT_THROW(pool->borrow(writer, Deadline{}), StoreError);
  EXPECT_EQ(beat.get()->run("SELECT pg_backend_pid()::bigint", {}, patiently()).number(0, 0), busy_process);
}

TEST_F(PostgresConnections, AStalledShardAndAStalledCatalogHoldUpNeitherHeartbeatsNorOtherShards) {
  PostgresStore store(url, {.connections = 5});
  LogDriver stalled(store, "shard-0");
  LogDriver other(store, "shard-1");
  LogDriver catalog(store, "catalog");
  for (LogDriver* driver : {&stalled, &other, &catalog}) driver->recover();
  catalog.append("a");
  const BodyPlace place = stalled.append("a");
  store.roster().join({.id = 1});

  // Stands for a lock on the tables, but outlasts lock_timeout, so that a slow machine passes too.
  admin.run("SELECT pg_advisory_lock(1)");
  admin.run(
      "CREATE FUNCTION sluice.stall() RETURNS boolean SET lock_timeout = 0 LANGUAGE sql AS "
      "'SELECT true FROM pg_advisory_xact_lock_shared(1)'");
  for (const std::string table : {R"(sluice."shard-0/1")", R"(sluice."catalog/1")"}) {
    admin.run("ALTER TABLE " + table + " ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    admin.run("CREATE POLICY stall ON " + table + " USING (sluice.stall())");
  }
  std::vector<std::future<void>> stuck(8);
  for (auto& read : stuck) read = std::async(std::launch::async, [&] { stalled.body(place, 1); });
  stuck.push_back(std::async(std::launch::async, [&] { stalled.append("b"); }));
  stuck.push_back(std::async(std::launch::async, [&] { store.open_catalog_log()->follow([](auto, auto) {}); }));
  wait_until([&] { return sessions("wait_event_type = 'Lock'") >= 3; });

  EXPECT_TRUE(store.roster().beat({.id = 1}));
  EXPECT_EQ(other.body(other.append("a"), 1), "body");
  admin.run("SELECT pg_advisory_unlock(1)");
  // Had the calls above waited for a connection, one of these would first have timed out.
  for (auto& call : stuck) EXPECT_NO_THROW(call.get());
}

TEST_F(PostgresConnections, AStatementHasItsOwnIsolationAndTimeoutsAndLeavesTheSessionsAlone) {
  alter_role("SET default_transaction_isolation = serializable");
  alter_role("SET lock_timeout = 1");
  alter_role("SET statement_timeout = '20s'");
  const std::string show =
      "SELECT concat_ws(' ', current_setting('transaction_isolation'), current_setting('lock_timeout'), "
      "current_setting('statement_timeout'))";
  Connection connection(url);
  EXPECT_EQ(connection.transact(show, {}, Seconds{30}).bytes(0, 0), "read committed 2s 30s");
  EXPECT_EQ(connection.run(show, {}, patiently()).bytes(0, 0), "serializable 1ms 20s");
}

TEST_F(PostgresConnections, AStatementOutlastsTheServersTransactionTimeout) {
  if (admin.run("SELECT FROM pg_settings WHERE name = 'transaction_timeout'").size() == 0) GTEST_SKIP() << "before 17";
  alter_role("SET transaction_timeout = 500");
  EXPECT_NO_THROW(Database(url, 1, Seconds{60}).run("SELECT pg_sleep(0.6)"));
}

TEST_F(PostgresConnections, ASessionThatExpiresJustAsAStatementIsSentSaysSo) {
  Connection connection(url);
  connection.run("SET idle_session_timeout = 1", {}, patiently());
  wait_until([&] { return sessions() == 0; });
  EXPECT_THROW(connection.transact("SELECT", {}, Seconds{60}), SessionExpired);
}

TEST_F(PostgresConnections, AStatementThatTimesOutEndsAndKeepsNoLock) {
  const std::string endless = "SELECT pg_advisory_xact_lock(1), pg_sleep(3600)";
  EXPECT_THROW(Database(url, 1, Millis{100}).run(endless), StoreError);
  EXPECT_THROW(Connection(url).run(endless, {}, std::chrono::steady_clock::now() + Millis{100}), StoreError);
  wait_until([&] { return sessions() == 0; });
  EXPECT_EQ(admin.run("SELECT FROM pg_locks WHERE locktype = 'advisory'").size(), 0);
}

TEST_F(PostgresConnections, ACommitThatWaitsTooLongForAStandbyIsCancelled) {
  const PostgresStore store(url);
  Database impatient(url, 1, Millis{500});
  const AbsentStandby absent(admin_url);
  const auto write_until_one_waits = [&] {
    for (;;) impatient.run("UPDATE sluice.cluster SET version = version");
  };
  EXPECT_THROW(write_until_one_waits(), StoreError);
  wait_until([&] { return sessions("state = 'active'") == 0; });
  EXPECT_EQ(admin.run("SELECT FROM pg_locks WHERE relation = 'sluice.cluster'::regclass").size(), 0);
}

TEST_F(PostgresConnections, AServerThatIsFrozenHoldsUpNeitherTheStatementNorItsCancelling) {
  Connection connection(url);
  const Rows lock_file = admin.run("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)::bigint");
  const auto postmaster = static_cast<pid_t>(lock_file.number(0, 0));
  kill(postmaster, SIGSTOP);
  EXPECT_THAT([&] { connection.run("SELECT pg_sleep(3600)", {}, std::chrono::steady_clock::now() + Millis{50}); },
              ThrowsMessage<StoreError>(HasSubstr("no answer in time")));
  kill(postmaster, SIGCONT);
}

TEST_F(PostgresConnections, OnlyAServerThatTakesWritesIsUsedUnlessTheUrlAsksForAnother) {
  EXPECT_NO_THROW(Connection(url + "&host=/absent," + url.substr(url.find("host=") + 5)));
  alter_role("SET default_transaction_read_only = on");
  EXPECT_THAT([&] { const Connection refused(url); }, ThrowsMessage<StoreError>(HasSubstr("is read-only")));
  for (const char* kind : {"any", "primary"}) EXPECT_NO_THROW(Connection(url + "&target_session_attrs=" + kind));
}

TEST(PostgresHosts, EachGetsItsOwnPortAndAddress) {
  const auto places = [](const std::string& url) {
    std::string all;
    for (const Host& host : hosts_of(url).each) all += host.name + "/" + host.address + "/" + host.port + " ";
    return all;
  };
  EXPECT_EQ(places("postgresql://a.invalid:6432,b.invalid,[::1]:7/db"), "a.invalid//6432 b.invalid//5432 ::1//7 ");
  EXPECT_EQ(places("host=a,b hostaddr=127.0.0.1,127.0.0.2 port=1"), "a/127.0.0.1/ b/127.0.0.2/ ");
  EXPECT_EQ(places("host=a,b port=1,2,3"), "// ") << "libpq is left to refuse it";
}

}  // namespace
}  // namespace sluice::postgres
