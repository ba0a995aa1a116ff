#include <gmock/gmock.h>

#include "engine/rig.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct LifeCycle : testing::Test {
  LifeCycle() { rig.set_queue(1, EngineRig::standard()); }

  EngineRig rig;
};

TEST_F(LifeCycle, ALeaseHidesItsMessageUntilTheMomentItEnds) {
  rig.send(1, "", "a");
  rig.receive(1);
  rig.wait(30s - 1ms);
  EXPECT_THAT(rig.receive(1), IsEmpty());
  rig.wait(1ms);
  EXPECT_EQ(rig.receive(1).at(0).receipt.receives(), 2U);
}

TEST_F(LifeCycle, ALapsedMessageComesAheadOfNewerOnes) {
  rig.send(1, "", "old");
  rig.receive(1);
  rig.send(1, "", "new");
  rig.wait(30s);
  EXPECT_THAT(texts_of(rig.receive(1, {.limit = 10})), ElementsAre("old", "new"));
}

TEST_F(LifeCycle, OneReplyNeverHoldsAMessageTwiceEvenWithNoVisibilityTimeout) {
  rig.send(1, "", "a");
  EXPECT_THAT(texts_of(rig.receive(1, {.limit = 10, .visibility = 0s})), ElementsAre("a"));
  EXPECT_THAT(texts_of(rig.receive(1)), ElementsAre("a"));
}

TEST_F(LifeCycle, AMessagesOwnDelayReplacesTheQueuesEvenWhenZero) {
  pb::Settings settings = EngineRig::standard();
  settings.set_delay_seconds(10);
  rig.set_queue(1, settings);
  rig.send(1, "", "queue's");
  rig.send(1, "", "none", 0s);
  EXPECT_EQ(rig.count(1).delayed(), 1U);
  EXPECT_THAT(texts_of(rig.receive(1, {.limit = 10})), ElementsAre("none"));
  rig.wait(10s);
  EXPECT_THAT(texts_of(rig.receive(1, {.limit = 10})), ElementsAre("queue's"));
}

TEST_F(LifeCycle, AShorterRetentionTakesStoredMessagesInAnyState) {
  rig.send(1, "a", "leased");
  rig.receive(1, {.visibility = 900s});
  rig.send(1, "b", "delayed", 900s);
  rig.send(1, "c", "ready");
  rig.wait(60s);
  rig.send(1, "d", "young");

  pb::Settings settings = EngineRig::standard();
  settings.set_retention_seconds(60);
  rig.set_queue(1, settings);
  EXPECT_EQ(rig.count(1).channels(), 1U);

  // The expiry was logged, so a longer retention brings nothing back.
  rig.set_queue(1, EngineRig::standard());
  rig.restart();
  EXPECT_EQ(rig.count(1).bytes(), std::string("young").size());
}

TEST_F(LifeCycle, AnExpiredMessageIsNotDeliveredWhileAMassExpiryIsUnderWay) {
  for (int sent = 0; sent < 7000; ++sent) rig.send(1, "", "stale");
  rig.wait(60s);
  pb::Settings settings = EngineRig::standard();
  settings.set_retention_seconds(60);
  rig.set_queue(1, settings);
  EXPECT_THAT(rig.receive(1), IsEmpty());
  EXPECT_GT(rig.count(1).ready(), 0U) << "the expiry should be spread over several steps";
  rig.wait(0s);
  EXPECT_EQ(rig.count(1).ready(), 0U);
}

TEST_F(LifeCycle, EachStrictnessTreatsAnOldReceiptInItsOwnWay) {
  rig.send(1, "", "a");
  const Received first = rig.receive(1).at(0);
  rig.wait(30s);
  EXPECT_EQ(rig.remove(1, first, pb::LIVE_LEASE), pb::RECEIPT_EXPIRED);
  EXPECT_EQ(rig.change_visibility(1, first, 0s, pb::LATEST_DELIVERY), pb::OK);
  rig.receive(1);
  EXPECT_EQ(rig.remove(1, first, pb::LATEST_DELIVERY), pb::RECEIPT_SUPERSEDED);
  EXPECT_EQ(rig.remove(1, first, pb::ANY_DELIVERY), pb::OK);
  EXPECT_EQ(rig.remove(1, first, pb::ANY_DELIVERY), pb::OK);
  EXPECT_EQ(rig.change_visibility(1, first, 5s), pb::MESSAGE_GONE);
}

TEST_F(LifeCycle, ALeaseCannotRunPastTwelveHoursFromItsReceive) {
  rig.send(1, "", "a");
  const Received message = rig.receive(1).at(0);
  rig.wait(10s);
  EXPECT_EQ(rig.change_visibility(1, message, 12h - 9s), pb::LEASE_TOO_LONG);
  EXPECT_EQ(rig.change_visibility(1, message, 12h - 10s), pb::OK);
}

TEST_F(LifeCycle, ADeliveryGivenBackNeverCounted) {
  rig.send(1, "", "a");
  EXPECT_EQ(rig.give_back(1, rig.receive(1).at(0)), pb::OK);
  rig.restart();
  EXPECT_EQ(rig.receive(1).at(0).receipt.receives(), 1U);
}

TEST_F(LifeCycle, AByteLimitStopsTheBatchButAlwaysAllowsOneMessage) {
  for (const char* text : {"12345", "123", "12", "1"}) rig.send(1, "c", text);
  EXPECT_THAT(texts_of(rig.receive(1, {.selector = "c", .limit = 10, .bytes_max = 4})), ElementsAre("12345"));
  EXPECT_THAT(texts_of(rig.receive(1, {.selector = "c", .limit = 10, .bytes_max = 5})), ElementsAre("123", "12"));
}

TEST_F(LifeCycle, ALargePurgeShowsAtOnceAndSparesLaterMessages) {
  for (int sent = 0; sent < 7000; ++sent) rig.send(1, "c", "old");
  rig.purge(1);
  rig.send(1, "c", "new");
  EXPECT_EQ(rig.count(1).ready(), 1U);
  EXPECT_THAT(texts_of(rig.receive(1, {.limit = 10})), ElementsAre("new"));
  rig.wait(0s);
  EXPECT_EQ(rig.engine().state().find(partition_id(1, 0))->messages().size(), 1U);
}

TEST_F(LifeCycle, ADeletedQueueLeavesNothingBehind) {
  rig.send(1, "c", "a");
  rig.delete_queue(1);
  rig.wait(0s);
  EXPECT_THAT(rig.engine().state().partitions, IsEmpty());
  EXPECT_EQ(rig.engine().state().shared.usage.live_bytes(), 0U);
  pb::Command command;
  command.mutable_count();
  EXPECT_EQ(rig.execute(1, command).reply.outcome(), pb::NO_SUCH_QUEUE);
}

TEST_F(LifeCycle, NoSequenceIsReusedOnceEverySegmentThatHeldOneIsGone) {
  const Sequence first = rig.send(1, "", "a").sequence();
  rig.remove(1, rig.receive(1).at(0));
  rig.clean_oldest_segment();
  rig.restart();
  EXPECT_GT(rig.send(1, "", "b").sequence(), first);
}

TEST_F(LifeCycle, AFullChannelRefusesOnlyItsOwnSends) {
  pb::Settings settings = EngineRig::standard();
  settings.set_queue_bytes_max(10);
  settings.set_channel_share_percent(40);
  rig.set_queue(1, settings);
  EXPECT_EQ(rig.send(1, "noisy", "1234").outcome(), pb::OK);
  EXPECT_EQ(rig.send(1, "noisy", "5").outcome(), pb::CHANNEL_FULL);
  EXPECT_EQ(rig.send(1, "quiet", "1").outcome(), pb::OK);
  EXPECT_EQ(rig.send(1, "", "12345").outcome(), pb::OK);
  EXPECT_EQ(rig.send(1, "quiet", "2").outcome(), pb::QUEUE_FULL);
  rig.remove(1, rig.receive(1, {.selector = "noisy"}).at(0));
  EXPECT_EQ(rig.send(1, "noisy", "5").outcome(), pb::OK);
}

}  // namespace
}  // namespace sluice
