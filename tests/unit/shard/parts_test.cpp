// Each part of a shard's session, without a session around it.

#include <gmock/gmock.h>

#include "model/queue_attributes.h"
#include "shard/catalog_directory.h"
#include "shard/cleaner.h"
#include "shard/move_sender.h"
#include "shard/parked_polls.h"
#include "support/simulated_loops.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr PartitionId jobs = partition_id(1, 0);

struct PlainScope final : SessionScope {
  using SessionScope::SessionScope;
  void run(absl::FunctionRef<void()> work) override { work(); }
};

// Two queues on different shards, and an engine for the first whose facts go to a GroupCommit.
class Parts : public testing::Test {
 protected:
  Parts() {
    for (const char* name : {"", "jobs", "elsewhere"}) {
      CatalogEdit edit(catalog, loops.now());
      if (*name == 0) edit.provision(2);
      if (*name != 0) edit.create_queue(default_definition(name));
      catalog.apply(edit.change());
    }
    commit.resume(log->recover({}), false);
    engine.start(loops.now());
  }

  void on_loop(Job job) {
    loop.post(std::move(job));
    loops.settle();
  }

  void execute(pb::Command command) {
    command.set_partition(jobs);
    EXPECT_EQ(engine.execute(command).reply.outcome(), pb::OK);
  }

  void send(const std::string& text, const std::string& channel = {}) {
    pb::Body body;
    body.set_text(text);
    pb::Command command;
    pb::Send::Entry& entry = *command.mutable_send()->add_entries();
    entry.set_body(body.SerializeAsString());
    entry.set_channel(channel);
    execute(command);
  }

  void flush() {
    on_loop([this] { commit.flush_soon(); });
  }

  SimulatedLoops loops{1};
  SimulatedLoops::Member& loop = loops.add();
  SimulatedLoops::Member& disk = loops.add();
  const std::shared_ptr<PlainScope> scope = std::make_shared<PlainScope>(0, loop);
  WatchedStore store;
  const std::unique_ptr<Log> log = store.open_log("shard-0");
  Catalog catalog;
  CatalogDirectory directory{catalog};
  std::string failure;
  GroupCommit commit{{.session = *scope,
                      .log = *log,
                      .writers = disk,
                      .engine = engine,
                      .limits = {4096, 0},
                      .on_committed = [] {},
                      .on_failure = [this](const std::string& cause) { failure = cause; }},
                     1};
  MemoryBudget memory;
  Engine engine{commit, directory, memory, 1};
  BodyReader bodies{*scope, engine, commit, *log, disk};
};

TEST_F(Parts, GroupCommitGivesAllThatArrivesDuringAWriteOneFrame) {
  int durable = 0;
  disk.held = true;
  for (const char* text : {"a", "b", "c"}) {
    send(text);
    commit.when_durable([&](bool written) { durable += written ? 1 : 0; });
    flush();
  }
  EXPECT_EQ(durable, 0);
  disk.held = false;
  loops.settle();
  EXPECT_EQ(durable, 1);
  flush();
  EXPECT_EQ(durable, 3);
  EXPECT_EQ(store.appends, 2);
}

TEST_F(Parts, GroupCommitReportsAFailedWriteAndAcknowledgesNothing) {
  std::vector<bool> answers;
  store.next_append = WatchedStore::Fault::frame_lost;
  send("a");
  commit.when_durable([&](bool written) { answers.push_back(written); });
  flush();
  EXPECT_EQ(failure, "the test failed this write");
  commit.abandon();
  EXPECT_THAT(answers, ElementsAre(false));
}

TEST_F(Parts, ParkedPollsServesOnlyThePollThatMatchesAndTimesTheOtherOut) {
  const ReadGate gate(loop);
  ParkedPolls polls(*scope, engine, gate,
                    [](const pb::Command&, Answer answer, ReplyHandler handler) { handler(std::move(answer.reply)); });
  std::map<std::string, int> received;
  for (const std::string channel : {"a", "b"}) {
    pb::Command command;
    command.set_partition(jobs);
    *command.mutable_receive()->mutable_selector() = exact_selector(channel);
    command.mutable_receive()->set_limit(1);
    command.mutable_receive()->set_wait_millis(1000);
    command.mutable_receive()->set_poll(channel.front());
    polls.poll(std::move(command), [&, channel](const pb::Reply& reply) { received[channel] = reply.messages_size(); });
  }
  send("for b", "b");
  polls.serve_awakened();
  EXPECT_THAT(received, ElementsAre(std::pair("b", 1)));
  loops.wait(1001ms);
  EXPECT_THAT(received, ElementsAre(std::pair("a", 0), std::pair("b", 1)));
}

TEST_F(Parts, CleanerCopiesASurvivorSoThatItsSegmentCanGo) {
  Cleaner cleaner(*scope, engine, commit, bodies, *log, disk);
  send("stays", "kept");
  pb::Command purge;
  *purge.mutable_purge()->add_selectors() = exact_selector("waste");
  for (int round = 0; round < 10; ++round) {
    send(std::string(4096, 'x'), "waste");
    flush();
    execute(purge);
    engine.advance(loops.now());
  }
  flush();
  ASSERT_EQ(commit.segments().front().id, 1);
  on_loop([&] { cleaner.poke(); });
  flush();
  const BodyPlace copy = engine.state().find(jobs)->find(1)->body;
  EXPECT_GT(commit.segments().front().id, 1);
  EXPECT_THAT(std::string(bodies.open(log->read_body(copy), 1)), testing::HasSubstr("stays"));
}

// Stands for the other shard, which refuses until it is told otherwise.
struct OtherShard final : ShardHost {
  explicit OtherShard(const Catalog& shared) : shared_catalog(shared) {}

  [[nodiscard]] const Catalog& catalog() const override { return shared_catalog; }
  Keyring& keyring() override { return no_keys; }
  Notary& notary() override { throw std::logic_error("a dead letter is not signed"); }
  std::uint64_t draw() override { return 0; }

  void submit(pb::Command command, ReplyHandler handler) override {
    numbers.push_back(command.import().entries(0).number());
    pb::Reply reply = reply_with(outcome);
    reply.add_results();
    handler(std::move(reply));
  }

  const Catalog& shared_catalog;
  Keyring no_keys{shared_catalog, {}};
  pb::Outcome outcome = pb::UNAVAILABLE;
  std::vector<std::uint64_t> numbers;
};

TEST_F(Parts, MoveSenderRepeatsAMoveUntilItsTargetAnswers) {
  OtherShard target(catalog);
  const Outreach outreach;
  MoveSender sender(*scope, engine, target, outreach,
                    [&](const pb::Command& asked, Answer answer, ReplyHandler handler) {
                      EXPECT_FALSE(bodies.fill_from_memory(asked, answer));
                      handler(std::move(answer.reply));
                    });
  send("a");
  pb::Command redrive;
  pb::Redrive::Entry& entry = *redrive.mutable_redrive()->add_entries();
  entry.set_sequence(1);
  entry.set_queue_name("elsewhere");
  execute(redrive);

  on_loop([&] { sender.poke(); });
  EXPECT_EQ(engine.state().moves.leaving_count(), 1);
  target.outcome = pb::OK;
  loops.wait(1s);
  EXPECT_THAT(target.numbers, ElementsAre(1, 1));
  EXPECT_EQ(engine.state().moves.leaving_count(), 0);
}

}  // namespace
}  // namespace sluice
