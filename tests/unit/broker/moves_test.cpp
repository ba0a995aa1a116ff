// Dead-lettering and move tasks through the whole broker, on a hand-moved clock.

#include <set>

#include <gmock/gmock.h>

#include "broker/move_tasks.h"
#include "store/memory/memory_store.h"
#include "support/forwarding_log.h"
#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

// What a killed process leaves: the writes up to some point, and none after it.
class KillableStore final : public Store {
 public:
  std::optional<int> appends_left;
  bool killed = false;

  std::unique_ptr<Log> open_log(std::string_view name) override { return std::make_unique<KillableLog>(*this, name); }

 private:
  class KillableLog final : public ForwardingLog {
   public:
    KillableLog(KillableStore& store, std::string_view name)
        : ForwardingLog(store.inner_->open_log(name)), store_(store) {}

    void append(const Frame& frame) override {
      store_.killed = store_.appends_left == 0;
      if (store_.killed) throw StoreError("the test killed the process");
      if (store_.appends_left) --*store_.appends_left;
      ForwardingLog::append(frame);
    }

   private:
    KillableStore& store_;
  };

  std::unique_ptr<Store> inner_ = open_memory_store();
};

// A queue and its dead-letter queue, which are on different shards.
class MoveWorld {
 public:
  explicit MoveWorld(bool fifo, std::uint64_t seed = 1) : world(store, seed) {
    pb::Settings settings = plain_settings();
    settings.set_fifo(fifo);
    dead = world.create("dead", settings);
    settings.mutable_dead_letter()->set_queue_name("dead");
    settings.mutable_dead_letter()->set_receives_max(1);
    jobs = world.create("jobs", settings);
    tasks_.emplace(world.broker(), world.client).resume();
  }
  MoveWorld(const MoveWorld&) = delete;
  MoveWorld& operator=(const MoveWorld&) = delete;
  ~MoveWorld() { stop_tasks(); }

  // Gives the texts. The next receive that meets these messages dead-letters them.
  std::vector<std::string> send_and_fail(std::uint32_t count) {
    std::vector<std::string> texts;
    for (std::uint32_t number = 0; number < count; ++number) {
      world.send(jobs, "g", texts.emplace_back(std::to_string(number)));
    }
    world.receive(jobs, {.limit = count, .visibility = 0s});
    return texts;
  }

  void start_task(std::uint32_t per_second_max) {
    pb::MoveTask task;
    task.set_per_second_max(per_second_max);
    world.finish(tasks_->start(dead, task));
  }

  pb::MoveTask task() { return tasks_->list(dead->id()).at(0); }

  void restart(Millis downtime = {}) {
    stop_tasks();
    world.restart(downtime, [this] { store.appends_left.reset(); });
    tasks_.emplace(world.broker(), world.client).resume();
  }

  std::vector<std::string> texts_in(const QueuePtr& queue) {
    pb::Peek everything;
    everything.set_limit(100);
    std::vector<std::string> texts;
    for (const Delivery& message : world.finish(world.broker().peek(queue, 0, everything)).messages) {
      texts.push_back(message.body.text());
    }
    return texts;
  }

  KillableStore store;
  SimulatedBroker world;
  QueuePtr dead;
  QueuePtr jobs;

 private:
  void stop_tasks() {
    world.loops.settle();
    world.finish(tasks_->stop());
    world.loops.settle();
  }

  std::optional<MoveTasks> tasks_;
};

// Runs `story` with a kill after 0 writes, then 1, and so on, until it ends with writes to spare.
template <class Story>
void kill_at_every_write(bool fifo, int writes_min, Story story) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    int writes = 0;
    for (bool killed = true; killed && !testing::Test::HasFailure(); ++writes) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", killed after " << writes << " writes");
      MoveWorld moves(fifo, seed);
      ASSERT_NE(moves.jobs->definition().shards(0), moves.dead->definition().shards(0));
      story(moves, writes, killed);
    }
    EXPECT_GT(writes, writes_min);
  }
}

using MovesOfEitherType = testing::TestWithParam<bool>;

TEST_P(MovesOfEitherType, AKillAtAnyWriteOfDeadLetteringLeavesEachMessageInOneQueue) {
  kill_at_every_write(GetParam(), 3, [](MoveWorld& moves, int writes, bool& killed) {
    const std::vector<std::string> texts = moves.send_and_fail(5);
    moves.store.appends_left = writes;
    moves.world.park(moves.jobs);
    moves.world.loops.wait(1s);
    killed = moves.store.killed;
    moves.restart();
    moves.world.loops.wait(1s);

    std::vector<std::string> found = moves.texts_in(moves.dead);
    for (const std::string& text : moves.texts_in(moves.jobs)) found.push_back(text);
    EXPECT_EQ(found, texts);
    EXPECT_THAT(moves.world.receive(moves.jobs), testing::IsEmpty());
    EXPECT_EQ(moves.texts_in(moves.dead), texts);
  });
}

TEST_P(MovesOfEitherType, AMoveTaskKilledAtAnyWriteGoesOnAndMovesEachMessageOnceInOrder) {
  kill_at_every_write(GetParam(), 12, [](MoveWorld& moves, int writes, bool& killed) {
    const std::vector<std::string> texts = moves.send_and_fail(5);
    moves.world.receive(moves.jobs);
    moves.start_task(1);
    moves.store.appends_left = writes;
    moves.world.loops.wait(10s);
    killed = moves.store.killed;
    moves.restart();
    moves.world.loops.wait(10s);

    EXPECT_EQ(moves.task().status(), pb::MoveTask::COMPLETED);
    EXPECT_EQ(moves.texts_in(moves.jobs), texts);
    EXPECT_THAT(moves.texts_in(moves.dead), testing::IsEmpty());
  });
}

TEST_P(MovesOfEitherType, RetentionStartsAgainAfterEveryMoveButAStandardQueuesDeadLettering) {
  const Seconds retention{plain_settings().retention_seconds()};
  MoveWorld moves(GetParam());
  moves.send_and_fail(1);
  moves.world.loops.wait(1h);
  moves.world.receive(moves.jobs);
  const Delivery letter = moves.world.receive(moves.dead, {.visibility = 0s}).at(0);
  EXPECT_EQ(letter.expires_at, (GetParam() ? moves.world.loops.now() : letter.sent_at) + retention);

  moves.world.loops.wait(1h);
  moves.start_task(0);
  moves.world.loops.settle();
  EXPECT_EQ(moves.world.receive(moves.jobs).at(0).expires_at, moves.world.loops.now() + retention);
}

INSTANTIATE_TEST_SUITE_P(Fifo, MovesOfEitherType, testing::Bool());

TEST(MoveTask, AMessageThatADeletedDestinationSendsBackDoesNotCountAsMoved) {
  std::set<pb::MoveTask::Status> endings;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    MoveWorld moves(false, seed);
    moves.send_and_fail(1);
    moves.world.receive(moves.jobs);
    moves.start_task(0);
    for (std::uint64_t job = 0; job < seed / 4; ++job) moves.world.loops.step();
    moves.world.edit([&](CatalogEdit& edit) { edit.delete_queue(moves.jobs->id()); });
    moves.world.loops.wait(1s);

    const bool left = moves.world.count(moves.dead).ready() == 1;
    ASSERT_EQ(moves.task().moved(), left ? 0U : 1U) << "seed " << seed;
    ASSERT_EQ(moves.task().failure(), left ? pb::MoveTask::QUEUE_DELETED : pb::MoveTask::NONE) << "seed " << seed;
    endings.insert(moves.task().status());
  }
  EXPECT_THAT(endings, testing::ElementsAre(pb::MoveTask::COMPLETED, pb::MoveTask::FAILED));
}

TEST(MoveTask, ItFailsAfterThirtySixHoursAndLeavesTheRest) {
  MoveWorld moves(false);
  moves.send_and_fail(5);
  moves.world.receive(moves.jobs);
  moves.start_task(1);
  moves.restart(36h - 500ms);
  moves.world.loops.wait(10s);
  EXPECT_EQ(moves.task().failure(), pb::MoveTask::TIMED_OUT);
  EXPECT_THAT(moves.texts_in(moves.dead), testing::ElementsAre("2", "3", "4"));
}

TEST(MoveWithoutAKey, AMessageWhoseDeletedQueuesKeyHasExpiredDoesNotStayInItsTargetForEver) {
  WatchedStore store;
  SimulatedBroker world(store, 1, {.cache_bytes = 0});
  const MasterKeys masters({{"master", std::string(cipher_key_bytes, 'k')}});
  world.finish(world.backend().keyring().adopt(masters));
  const QueuePtr dead = world.create("dead");
  pb::Settings settings = plain_settings();
  settings.mutable_dead_letter()->set_queue_name("dead");
  settings.mutable_dead_letter()->set_receives_max(1);
  const QueuePtr jobs = world.create("jobs", settings);
  world.send(jobs, "", "text");
  ASSERT_EQ(world.receive(jobs, {.visibility = 0s}).size(), 1);

  store.on_body_read = [](const std::string&) { throw StoreError("the test holds the move up"); };
  ASSERT_THAT(world.receive(jobs), testing::IsEmpty());
  world.edit([&](CatalogEdit& edit) { edit.delete_queue(jobs->id()); });
  world.edit([&](CatalogEdit& edit) { edit.erase_record("key/" + std::to_string(jobs->id())); });
  world.restart({}, [&] { store.on_body_read = nullptr; });
  world.loops.wait(1s);
  ASSERT_EQ(world.count(dead).ready(), 1);

  EXPECT_THAT(world.receive(dead), testing::IsEmpty());
  world.loops.wait(1min);
  EXPECT_EQ(world.count(dead).ready(), 0);
}

}  // namespace
}  // namespace sluice
