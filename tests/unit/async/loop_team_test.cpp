#include "async/loop_team.h"

#include <array>
#include <atomic>
#include <future>
#include <thread>

#include <gmock/gmock.h>
#include <sys/eventfd.h>

namespace sluice {
namespace {

template <class Work>
auto ask_loop(EventLoop& loop, Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  loop.post(std::move(task));
  return result.get();
}

bool share_a_thread(EventLoop& one, EventLoop& other) {
  return ask_loop(one, std::this_thread::get_id) == ask_loop(other, std::this_thread::get_id);
}

class Hosting : public testing::Test {
 protected:
  void move_in() {
    host_.post([this] { host_.invite(guest_); });
    while (!share_a_thread(host_, guest_)) std::this_thread::yield();
  }

  void move_out() {
    host_.post([this] { host_.dismiss_guests(); });
    while (share_a_thread(host_, guest_)) std::this_thread::yield();
  }

  EventLoop host_;
  EventLoop guest_;
};

TEST_F(Hosting, AGuestKeepsItsIdentityItsTimersAndItsDescriptors) {
  const FileDescriptor bell(eventfd(0, EFD_CLOEXEC));
  std::promise<Loop*> heard;
  std::promise<Loop*> rang;
  Poller::Watcher watcher = [&](std::uint32_t) {
    heard.set_value(&Loop::current());
    guest_.run_at(guest_.now() + Millis{1}, [&] { rang.set_value(&Loop::current()); });
  };
  ask_loop(guest_, [&] {
    guest_.local<int>() = 7;
    guest_.poller().watch(bell.number(), EPOLLIN | EPOLLET, &watcher);
  });
  move_in();
  eventfd_write(bell.number(), 1);
  EXPECT_EQ(heard.get_future().get(), &guest_);
  EXPECT_EQ(rang.get_future().get(), &guest_);
  EXPECT_EQ(ask_loop(guest_, [] { return Loop::current().local<int>(); }), 7);
  EXPECT_EQ(ask_loop(host_, [] { return Loop::current().local<int>(); }), 0);
  guest_.stop();
}

TEST_F(Hosting, JobsKeepTheirOrderWhileTheGuestComesAndGoes) {
  int posted = 0;
  int in_order = 0;
  for (int visit = 0; visit < 100; ++visit) {
    for (int burst = 0; burst < 20; ++burst) {
      host_.post([&] { guest_.post([&in_order, job = posted++] { in_order += in_order == job ? 1 : 0; }); });
      if (burst % 10 == 0) host_.post([this, burst] { burst == 0 ? host_.invite(guest_) : host_.dismiss_guests(); });
    }
    visit % 2 == 0 ? move_in() : move_out();
  }
  guest_.stop();
  EXPECT_EQ(in_order, 2000);
}

TEST_F(Hosting, ACrowdOfReadyDescriptorsStarvesNeitherLoop) {
  constexpr int crowd = 200;
  std::vector<FileDescriptor> bells;
  std::array<int, 2> calls{};
  std::array<Poller::Watcher, 2> watchers{[&](std::uint32_t) { ++calls[0]; }, [&](std::uint32_t) { ++calls[1]; }};
  move_in();
  ask_loop(host_, [&] {
    for (int at = 0; at < 2 * crowd; ++at) {
      const int bell = bells.emplace_back(eventfd(1, EFD_CLOEXEC)).number();
      (at % 2 == 0 ? host_ : guest_).poller().watch(bell, EPOLLIN, &watchers[at % 2]);
    }
  });
  std::array<int, 2> seen{};
  while (seen[0] < 50 * crowd) seen = ask_loop(host_, [&] { return calls; });
  guest_.stop();
  host_.stop();
  EXPECT_NEAR(seen[1], seen[0], seen[0] / 10.0);
}

TEST(Poller, AWatcherThatWasRemovedMissesWhatWasGatheredForIt) {
  Poller poller;
  const std::array bells{FileDescriptor(eventfd(1, EFD_CLOEXEC)), FileDescriptor(eventfd(1, EFD_CLOEXEC))};
  std::array<Poller::Watcher, 2> watchers;
  int calls = 0;
  for (int at = 0; at < 2; ++at) {
    watchers[at] = [&, other = 1 - at](std::uint32_t) {
      ++calls;
      poller.unwatch(bells[other].number(), &watchers[other]);
    };
    poller.watch(bells[at].number(), EPOLLIN, &watchers[at]);
  }
  poller.gather(true);
  poller.call_watchers();
  EXPECT_EQ(calls, 1);
}

TEST(LoopTeam, StartsOnOneThreadAndStopsFromThere) {
  LoopTeam team(4);
  for (EventLoop* loop : team.loops()) {
    while (!share_a_thread(*team.loops().front(), *loop)) std::this_thread::yield();
  }
  std::atomic<int> ran = 0;
  for (EventLoop* loop : team.loops()) loop->post([&] { ++ran; });
  team.stop();
  EXPECT_EQ(ran, 4);
}

TEST(LoopTeam, CanStopWhileItsLoopsAreStillGathering) {
  for (int round = 0; round < 50; ++round) {
    std::atomic<int> ran = 0;
    LoopTeam team(3);
    for (EventLoop* loop : team.loops()) loop->post([&] { ++ran; });
    team.stop();
    EXPECT_EQ(ran, 3);
  }
}

TEST(LoopTeam, SpreadsOnlyAFullThreadAndGathersWhatOneMightCarry) {
  EXPECT_FALSE(LoopTeam::should_spread(std::nullopt, 0.9));
  EXPECT_TRUE(LoopTeam::should_spread(std::nullopt, 0.98));
  EXPECT_TRUE(LoopTeam::should_spread(Millis{100}, 0.1));
  EXPECT_FALSE(LoopTeam::should_spread(Seconds{1}, 0.9));
  EXPECT_TRUE(LoopTeam::should_spread(Seconds{60}, 1.1));
}

}  // namespace
}  // namespace sluice
