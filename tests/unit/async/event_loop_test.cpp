#include "async/event_loop.h"

#include <future>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

namespace sluice {
namespace {

using testing::ElementsAre;

TEST(EventLoop, RunsEachThreadsJobsInOrderBeforeItStops) {
  constexpr int jobs = 5000;
  EventLoop loop;
  std::vector<int> next(4);
  {
    std::vector<std::jthread> posters;
    posters.reserve(next.size());
    for (int& expected : next) {
      posters.emplace_back([&] {
        for (int job = 0; job < jobs; ++job) loop.post([&expected, job] { expected += expected == job ? 1 : 0; });
      });
    }
  }
  loop.stop();
  EXPECT_THAT(next, testing::Each(jobs));
}

TEST(EventLoop, AJobFromAnotherLoopRunsHoweverFewComeWithIt) {
  EventLoop sender;
  for (int jobs = 1; jobs < 40; ++jobs) {
    EventLoop receiver;  // It may be gone by the time that the sender comes to wake it.
    std::promise<void> done;
    int ran = 0;
    sender.post([&receiver, &ran, &done, jobs] {
      for (int job = 0; job < jobs; ++job) receiver.post([&ran] { ++ran; });
      receiver.post([&done] { done.set_value(); });
    });
    done.get_future().wait();
    receiver.stop();
    EXPECT_EQ(ran, jobs);
  }
}

TEST(EventLoop, AJobNeverRunsInsideThePostThatMadeIt) {
  EventLoop loop;
  std::vector<int> order;
  std::promise<void> done;
  loop.post([&] {
    Loop::current().post([&] {
      order.push_back(2);
      done.set_value();
    });
    order.push_back(1);
  });
  done.get_future().wait();
  loop.stop();
  EXPECT_THAT(order, ElementsAre(1, 2));
}

TEST(EventLoop, TimersRunInOrderAndNeverEarlyUnlessCancelled) {
  EventLoop loop;
  std::vector<int> order;
  std::promise<void> done;
  loop.post([&] {
    const Instant start = loop.now();
    const auto set = [&](int millis) {
      return loop.run_at(start + Millis{millis}, [&, start, millis] {
        EXPECT_GE(loop.now(), start + Millis{millis});
        order.push_back(millis);
        if (millis == 9) done.set_value();
      });
    };
    loop.run_at(never, [&] { order.push_back(0); });
    for (const int millis : {9, -5, 3}) set(millis);
    loop.cancel(set(1));
  });
  done.get_future().wait();
  loop.stop();
  EXPECT_THAT(order, ElementsAre(-5, 3, 9));
}

void post_for_ever(Loop& loop) {
  loop.post([&loop] { post_for_ever(loop); });
}

void ring_for_ever(Loop& loop) {
  loop.run_at(Instant(), [&loop] { ring_for_ever(loop); });
}

TEST(EventLoop, EndlessJobsAndOverdueTimersStarveNothing) {
  EventLoop loop;
  std::promise<void> rang;
  loop.post([&] {
    post_for_ever(loop);
    ring_for_ever(loop);
    loop.run_at(loop.now() + Millis{2}, [&] { rang.set_value(); });
  });
  EXPECT_EQ(rang.get_future().wait_for(Seconds{60}), std::future_status::ready);
  loop.stop();
}

TEST(EventLoop, TellsTheWallClocksTime) {
  const EventLoop loop;
  EXPECT_LT(std::chrono::abs(loop.now() - std::chrono::system_clock::now()), Seconds{60});
}

}  // namespace
}  // namespace sluice
