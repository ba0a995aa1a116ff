#include "async/await.h"

#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "async/event_loop.h"
#include "async/run_to_end.h"
#include "async/thread_pool.h"

namespace sluice {
namespace {

using testing::ElementsAre;

Task<int> one() { co_return 1; }

Task<> count_to(int target, int& count) {
  while (count < target) count += co_await one();
}

TEST(Task, AMillionThatNeverWaitDoNotGrowTheStack) {
  EventLoop loop;
  int count = 0;
  run_to_end(loop, count_to(1'000'000, count));
  EXPECT_EQ(count, 1'000'000);
}

TEST(Task, DoesNothingUntilAwaited) {
  int count = 0;
  {
    const Task<> dropped = count_to(1, count);
  }
  EXPECT_EQ(count, 0);
}

Task<> resolve_then_await(std::string& value) {
  Pending<std::string> pending;
  pending.resolver()("early");
  value = co_await pending;
}

TEST(Pending, KeepsAValueThatComesBeforeTheAwait) {
  EventLoop loop;
  std::string value;
  run_to_end(loop, resolve_then_await(value));
  EXPECT_EQ(value, "early");
}

Task<> note_threads(Executor& pool, std::vector<std::thread::id>& threads) {
  const auto note = [&threads] { threads.push_back(std::this_thread::get_id()); };
  note();
  Job job = note;
  co_await run_on(pool, std::move(job));
  note();
}

TEST(RunOn, WorksElsewhereAndResumesOnTheLoop) {
  EventLoop loop;
  ThreadPool pool("pool", 1);
  std::vector<std::thread::id> threads;
  run_to_end(loop, note_threads(pool, threads));
  EXPECT_THAT(threads, ElementsAre(threads[0], testing::Ne(threads[0]), threads[0]));
}

TEST(RunOn, ThrowsWhatTheWorkThrows) {
  EventLoop loop;
  ThreadPool pool("pool", 1);
  EXPECT_THROW(run_to_end(loop, run_on(pool, [] { throw std::range_error("from the pool"); })), std::range_error);
}

Task<> fail_at_once() {
  throw std::range_error("first");
  co_return;
}

Task<> sleep_then_note(Millis duration, Cancellation& cancellation, bool& woke) {
  co_await sleep_for(duration, cancellation);
  woke = true;
}

TEST(WhenAll, WaitsForTheOthersBeforeItThrows) {
  EventLoop loop;
  Cancellation cancellation;
  bool woke = false;
  std::vector<Task<>> tasks;
  tasks.push_back(fail_at_once());
  tasks.push_back(sleep_then_note(Millis{1}, cancellation, woke));
  EXPECT_THROW(run_to_end(loop, when_all(std::move(tasks))), std::range_error);
  EXPECT_TRUE(woke);
}

Task<> hang_up(Cancellation& cancellation) {
  cancellation.cancel(Cancellation::Reason::hung_up);
  co_return;
}

TEST(SleepFor, EndsWhenCancelled) {
  EventLoop loop;
  Cancellation cancellation;
  bool woke = false;
  std::vector<Task<>> tasks;
  tasks.push_back(sleep_then_note(Seconds{3600}, cancellation, woke));
  tasks.push_back(hang_up(cancellation));
  run_to_end(loop, when_all(std::move(tasks)));
  EXPECT_TRUE(woke);
}

TEST(Cancellation, AHangUpOutranksAStop) {
  Cancellation cancellation;
  cancellation.cancel(Cancellation::Reason::hung_up);
  cancellation.cancel(Cancellation::Reason::stopping);
  EXPECT_TRUE(cancellation.hung_up());
}

}  // namespace
}  // namespace sluice
