#include "async/thread_pool.h"

#include <atomic>
#include <latch>

#include <gtest/gtest.h>

namespace sluice {
namespace {

TEST(ThreadPool, ABlockedJobDoesNotHoldUpTheOthers) {
  std::latch all_running(3);
  std::atomic<int> finished = 0;
  {
    ThreadPool pool("pool", 3);
    for (int job = 0; job < 3; ++job) {
      pool.post([&] {
        all_running.arrive_and_wait();
        ++finished;
      });
    }
  }
  EXPECT_EQ(finished, 3);
}

TEST(ThreadPool, RunsWhatIsQueuedAndWhatThatPostsBeforeItEnds) {
  int finished = 0;
  {
    ThreadPool pool("pool", 1);
    for (int job = 0; job < 100; ++job) pool.post([&] { pool.post([&] { ++finished; }); });
  }
  EXPECT_EQ(finished, 100);
}

}  // namespace
}  // namespace sluice
