#include <gmock/gmock.h>

#include "catalog/catalog_writer.h"
#include "model/queue_attributes.h"
#include "model/refusal.h"
#include "store/memory/memory_store.h"
#include "support/forwarding_log.h"
#include "support/simulated_loops.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// One writer's view of a log that it shares with others, as on a cluster's store.
class SharedLog final : public ForwardingLog {
 public:
  SharedLog(Store& store, std::uint64_t& last_frame)
      : ForwardingLog(store.open_log("catalog")), last_frame_(last_frame) {}

  LogState follow(const Replay& replay) override {
    known_ = last_frame_;
    return recover(replay);
  }

  void confirm() override {
    if (known_ != last_frame_) throw Fenced("another writer was first");
  }

  void append(const Frame& frame) override {
    confirm();
    ForwardingLog::append(frame);
    known_ = last_frame_ = frame.header().number;
  }

 private:
  std::uint64_t& last_frame_;
  std::uint64_t known_ = 0;
};

class TwoWriters : public testing::Test {
 protected:
  TwoWriters() {
    change(one, [](CatalogEdit& edit) { edit.provision(1); });
    for (const char* name : {"a", "b", "c", "d"}) create(one, name);
    loops.finish(loop, two.catch_up());
  }

  CatalogWriter make_writer() {
    return {std::make_unique<SharedLog>(*store, last_frame), loop, memory, 1, std::bind_front(&TwoWriters::note, this)};
  }

  Task<> note(Refreshes refreshes) {
    for (const pb::Command& refresh : refreshes) {
      told.push_back(std::to_string(queue_of(refresh.partition())));
      for (const Selector& selector : refresh.refresh().rules()) told.back() += " " + to_string(selector);
    }
    co_return;
  }

  void change(CatalogWriter& writer, CatalogEditor edit) { loops.finish(loop, writer.change(std::move(edit))); }

  void create(CatalogWriter& writer, const std::string& name) {
    change(writer, [&](CatalogEdit& edit) { edit.create_queue(default_definition(name)); });
  }

  static pb::Rule weight(std::uint32_t value) {
    pb::Rule rule;
    rule.set_weight(value);
    return rule;
  }

  SimulatedLoops loops{1};
  SimulatedLoops::Member& loop = loops.add();
  const std::unique_ptr<Store> store = open_memory_store();
  std::uint64_t last_frame = 0;
  MemoryAccount memory;
  std::vector<std::string> told;  // A queue's id, and the selectors of its changed rules.
  CatalogWriter one = make_writer();
  CatalogWriter two = make_writer();
};

TEST_F(TwoWriters, TheLoserOfARaceRunsItsEditAgainOnTheWinnersChange) {
  create(one, "first");
  std::vector<QueueId> ids_tried;
  change(two, [&](CatalogEdit& edit) { ids_tried.push_back(edit.create_queue(default_definition("second"))); });
  EXPECT_THAT(ids_tried, ElementsAre(5, 6));
  EXPECT_EQ(two.catalog().find("first")->id(), 5);
  EXPECT_EQ(two.version(), last_frame);
}

TEST_F(TwoWriters, AnEditThatChangesNothingStillSeesTheLatestCatalog) {
  create(one, "first");
  bool found = false;
  change(two, [&](CatalogEdit& edit) { found = edit.catalog().find("first") != nullptr; });
  EXPECT_TRUE(found);
}

TEST_F(TwoWriters, AfterASnapshotShardsAreToldOfExactlyWhatDiffers) {
  change(one, [](CatalogEdit& edit) {
    for (const char* channel : {"kept", "changed", "removed"}) edit.set_rule(3, exact_selector(channel), weight(2));
  });
  loops.finish(loop, two.catch_up());
  change(one, [](CatalogEdit& edit) {
    pb::QueueDefinition slower = edit.catalog().find("a")->definition();
    slower.mutable_settings()->set_delay_seconds(5);
    edit.update_queue(slower);
    edit.delete_queue(2);
    edit.set_rule(3, exact_selector("changed"), weight(3));
    edit.set_rule(3, exact_selector("removed"), {});
    edit.set_rule(3, exact_selector("new"), weight(4));
  });
  told.clear();
  loops.finish(loop, two.catch_up());
  EXPECT_THAT(told, ElementsAre("1", "2", "3 removed changed new"));
  told.clear();
  loops.finish(loop, two.catch_up());
  EXPECT_THAT(told, IsEmpty());
}

TEST_F(TwoWriters, TheLimitOnRulesCountsThoseOfTheSameEditAndSparesExistingOnes) {
  const auto weigh = [&](std::size_t channels, const char* value) {
    change(one, [&](CatalogEdit& edit) {
      for (std::size_t at = 0; at < channels; ++at)
        edit.change_rule(1, exact_selector(std::to_string(at)), {{"Weight", value}});
    });
  };
  EXPECT_THAT([&] { weigh(rules_per_queue_max + 1, "2"); }, ThrowsMessage<InvalidInput>(HasSubstr("at most 10000")));
  EXPECT_EQ(one.catalog().rule_count(1), 0);
  weigh(rules_per_queue_max, "2");
  weigh(1, "3");
  EXPECT_EQ(one.catalog().rule(1, exact_selector("0"))->weight(), 3);
  EXPECT_THROW(weigh(rules_per_queue_max + 1, "2"), InvalidInput);
}

TEST_F(TwoWriters, EachChargesWhatItsCopyHoldsAndGivesItAllBack) {
  const std::uint64_t before = memory.used();
  const auto rule_and_record = [](CatalogEdit& edit) {
    edit.set_rule(5, exact_selector("channel"), weight(2));
    edit.put_record("key", "value");
  };
  create(one, "more");
  change(one, rule_and_record);
  const std::uint64_t growth = memory.used() - before;
  EXPECT_GT(growth, 0);
  change(one, rule_and_record);
  loops.finish(loop, two.catch_up());
  EXPECT_EQ(memory.used(), before + 2 * growth);

  change(one, [](CatalogEdit& edit) {
    edit.delete_queue(5);
    edit.erase_record("key");
  });
  loops.finish(loop, two.catch_up());
  EXPECT_EQ(memory.used(), before);
}

TEST_F(TwoWriters, RecordsPassTheMemoryLimitOnlyByItsOwnSizeAndMakeRoomAsTheyExpire) {
  memory.set_limit(memory.used() + 10'000);
  int records = 0;
  const auto add_record = [&](CatalogEdit& edit) {
    edit.put_record(std::to_string(records), std::string(100, 'x'), edit.now() + Seconds{60});
  };
  const auto flood = [&] {
    for (; records < 1000; ++records) change(one, add_record);
  };
  EXPECT_THAT(flood, ThrowsMessage<Refusal>(HasSubstr("MEMORY_FULL")));
  EXPECT_GT(memory.used(), memory.limit());
  EXPECT_LT(memory.used(), 2 * memory.limit());
  EXPECT_THROW(create(one, "more"), Refusal);
  loops.wait(Seconds{61});
  create(one, "more");
  EXPECT_LT(memory.used(), memory.limit());
}

TEST_F(TwoWriters, AChangeThatCouldNotBeReadBackIsNotWritten) {
  EXPECT_THROW(create(one, "not \xff UTF-8"), StoreError);
  loops.finish(loop, two.catch_up());
  EXPECT_EQ(two.catalog().queue_count(), 4);
}

// Every attribute so far is of level 1, so level 0 stands for a cluster that is too old for them.
TEST_F(TwoWriters, AnAttributeAboveTheFormatLevelIsRefusedWithTheCommandThatRaisesIt) {
  one.set_format_level(0);
  const std::uint64_t version = one.version();
  pb::QueueDefinition changed = one.catalog().find("a")->definition();
  changed.mutable_settings()->set_queue_bytes_max(1000);
  const auto refused = [](const std::string& name) {
    return ThrowsMessage<InvalidInput>(
        testing::AllOf(HasSubstr(name + " needs format level 1, and the cluster is at level 0"),
                       HasSubstr("`sluice cluster upgrade`")));
  };
  EXPECT_THAT([&] { change(one, [&](CatalogEdit& edit) { edit.update_queue(changed); }); }, refused("MaxQueueBytes"));
  changed.set_name("new");
  EXPECT_THAT([&] { change(one, [&](CatalogEdit& edit) { edit.create_queue(changed); }); }, refused("MaxQueueBytes"));
  EXPECT_THAT([&] { change(one, [&](CatalogEdit& edit) { edit.set_rule(1, exact_selector("x"), weight(2)); }); },
              refused("Weight"));
  EXPECT_EQ(one.version(), version);

  create(one, "with-no-such-attribute");
  EXPECT_EQ(one.version(), version + 1);
}

}  // namespace
}  // namespace sluice
