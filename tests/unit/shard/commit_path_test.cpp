// Which commits need a writer thread. The threads are held, so a send that is answered took none.

#include <gtest/gtest.h>

#include "support/simulated_broker.h"
#include "support/watched_store.h"

namespace sluice {
namespace {

struct StalledWriters {
  explicit StalledWriters(StorageLimits limits = {}) : world(store, 1, limits) {
    store.appends_without_blocking = true;
    pb::Settings settings = plain_settings();
    settings.set_partitions(1);
    jobs = world.create("jobs", settings);
    world.send(jobs, "", "The first commit sets the disk reserve aside, on a thread");
    world.writers.held = true;
  }

  const Call<std::vector<Sent>>& begin_send(std::size_t bytes) {
    world.begin(sends.emplace_back(), world.broker().send(jobs, one_message("", std::string(bytes, 'x')), {}));
    world.loops.settle();
    return sends.back();
  }

  void resume() {
    world.writers.held = false;
    world.loops.settle();
  }

  WatchedStore store;
  std::list<Call<std::vector<Sent>>> sends;
  SimulatedBroker world;
  QueuePtr jobs;
};

TEST(CommitPath, ASmallFrameNeedsNoThread) {
  StalledWriters stalled;
  EXPECT_TRUE(stalled.begin_send(15 << 10).result);
}

TEST(CommitPath, ALargeFrameTakesAThreadAndNoSmallOneOvertakesIt) {
  StalledWriters stalled;
  const auto& large = stalled.begin_send(17 << 10);
  const auto& small = stalled.begin_send(10);
  EXPECT_FALSE(large.ended());
  EXPECT_FALSE(small.ended());
  stalled.resume();
  EXPECT_TRUE(large.result);
  EXPECT_TRUE(small.result);
}

TEST(CommitPath, WithoutAioEveryFrameTakesAThread) {
  StalledWriters stalled({.no_aio = true});
  const auto& small = stalled.begin_send(10);
  EXPECT_FALSE(small.ended());
  stalled.resume();
  EXPECT_TRUE(small.result);
}

}  // namespace
}  // namespace sluice
