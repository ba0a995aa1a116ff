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

TEST(ThreadPool, MakesDoWithItsThreadsWhenNoMoreCanStart) {
  std::latch all_posted(1);
  std::vector<std::thread::id> threads(3);
  {
    ThreadPool pool("pool", 3);
    pool.post([&] {
      all_posted.wait();
      threads[0] = std::this_thread::get_id();
    });
    const std::size_t usual = exchange_stack_bytes(std::size_t{1} << 60);
    for (const int job : {1, 2}) pool.post([&, job] { threads[job] = std::this_thread::get_id(); });
    exchange_stack_bytes(usual);
    all_posted.count_down();
  }
  EXPECT_NE(threads[0], std::thread::id());
  EXPECT_EQ(threads, std::vector(3, threads[0]));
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
