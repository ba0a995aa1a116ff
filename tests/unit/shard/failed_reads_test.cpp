// A read that fails counts as no receive, and further receives back off.

#include <ranges>

#include <gmock/gmock.h>

#include "shard/cold_backlog.h"

namespace sluice {
namespace {

struct FailedReads : ColdBacklog {
  FailedReads() {
    pb::Settings settings = fifo_settings();
    dead = world.create("dead", settings);
    settings.mutable_dead_letter()->set_queue_name("dead");
    settings.mutable_dead_letter()->set_receives_max(1);
    jobs = world.create("jobs", settings);
    fill(jobs, 500, [](int number) { return std::to_string(number % 50); });
    restart();
  }

  void fail_reads_of(const std::string& text) {
    store.on_body_read = [text](const std::string& stored) {
      if (stored.find(text) != std::string::npos) throw StoreError("the test failed this read");
    };
  }

  void expect_all_delivered_once_and_in_order() {
    std::map<std::string, int> last;
    int delivered = 0;
    for (std::vector<Delivery> got; !(got = take(jobs)).empty();) {
      for (const Delivery& delivery : got) {
        EXPECT_EQ(delivery.receives, 1U);
        EXPECT_LE(std::exchange(last[delivery.channel], number_of(delivery)), number_of(delivery));
        ++delivered;
      }
    }
    EXPECT_EQ(delivered, 500);
    EXPECT_EQ(world.count(dead).ready(), 0U);
  }

  QueuePtr dead;
  QueuePtr jobs;
};

TEST_F(FailedReads, ConsumersThatKeepTryingLeaseLittleAndLogOneLineInTenSeconds) {
  fail_reads_of("#");
  testing::internal::CaptureStderr();
  for (int attempt = 0; attempt < 190; ++attempt) {
    for (int consumer = 0; consumer < 4; ++consumer) EXPECT_EQ(begin_receive(jobs).refusal(), pb::UNAVAILABLE);
    EXPECT_GE(world.count(jobs).ready(), 430U);
    world.loops.wait(100ms);
  }
  EXPECT_EQ(std::ranges::count(testing::internal::GetCapturedStderr(), '\n'), 2);
  EXPECT_LT(store.batch_reads, 30);

  store.on_body_read = nullptr;
  world.loops.wait(pause_after_failed_read);
  expect_all_delivered_once_and_in_order();
}

TEST_F(FailedReads, OnlyOneReceiveAtATimeTriesAgain) {
  fail_reads_of("#");
  for (int attempt = 0; attempt < 2; ++attempt) begin_receive(jobs);
  world.loops.wait(1s);
  store.on_body_read = nullptr;
  world.readers.held = true;
  const PollCall& trying = begin_receive(jobs);
  EXPECT_EQ(begin_receive(jobs).refusal(), pb::UNAVAILABLE);
  let_reads_go();
  EXPECT_TRUE(trying.result);
  EXPECT_TRUE(begin_receive(jobs).result);
}

TEST_F(FailedReads, ReceivesThatFailTogetherAreOneFailure) {
  world.readers.held = true;
  for (int consumer = 0; consumer < 8; ++consumer) begin_receive(jobs);
  fail_reads_of("#");
  let_reads_go();
  EXPECT_EQ(world.count(jobs).delayed(), 80U);
  store.on_body_read = nullptr;
  EXPECT_TRUE(begin_receive(jobs).result);
}

TEST_F(FailedReads, OneBodyThatAlwaysFailsHoldsUpOnlyItsGroup) {
  fail_reads_of("#0#");
  for (int round = 0; round < 8; ++round) {
    EXPECT_EQ(begin_receive(jobs, {.selector = exact_selector("0")}).refusal(), pb::UNAVAILABLE);
    EXPECT_EQ(begin_receive(jobs, {.selector = exact_selector("0")}).refusal(), pb::OK);
    world.loops.wait(pause_after_failed_read);
  }
  EXPECT_EQ(begin_receive(jobs, {.selector = exact_selector("0")}).refusal(), pb::UNAVAILABLE);
  EXPECT_THAT(drain(jobs), testing::SizeIs(490));
}

TEST_F(FailedReads, AReadThatOutlastsItsLeaseMakesNoDeadLetter) {
  world.readers.held = true;
  const PollCall& stalled = begin_receive(jobs, {.selector = exact_selector("0"), .limit = 10, .visibility = 1s});
  const PollCall& parked = world.park(jobs, "0");
  world.loops.wait(15s);
  EXPECT_EQ(parked.refusal(), pb::UNAVAILABLE);
  fail_reads_of("#");
  let_reads_go();
  EXPECT_EQ(stalled.refusal(), pb::UNAVAILABLE);

  store.on_body_read = nullptr;
  world.loops.wait(pause_after_failed_read);
  expect_all_delivered_once_and_in_order();
}

}  // namespace
}  // namespace sluice
