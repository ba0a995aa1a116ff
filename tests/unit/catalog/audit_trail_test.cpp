#include "catalog/audit_trail.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "catalog/audit_changes.h"
#include "catalog/catalog_writer.h"
#include "model/queue_attributes.h"
#include "model/refusal.h"
#include "store/memory/memory_store.h"
#include "support/simulated_loops.h"

namespace sluice {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;

class AuditTrail : public testing::Test {
 protected:
  AuditTrail() {
    loops.finish(loop, writer.catch_up());
    as("", [](CatalogEdit& edit) { edit.provision(1); });
  }

  CatalogWriter open() {
    return {store->open_log("catalog"), loop, memory, 1, [](Refreshes) -> Task<> { co_return; }};
  }

  static pb::Actor actor(const std::string& key) {
    pb::Actor who;
    who.set_key_id(key);
    return who;
  }

  void as(const std::string& key, const CatalogEditor& steps) {
    loops.finish(loop, writer.change([&](CatalogEdit& edit) {
      edit.set_actor(actor(key));
      steps(edit);
    }));
  }

  QueueId create(const std::string& key, const std::string& name) {
    as(key, [&](CatalogEdit& edit) { edit.create_queue(default_definition(name)); });
    return writer.catalog().find(name)->id();
  }

  void update(const std::string& name, const std::function<void(pb::QueueDefinition&)>& change) {
    as("ops", [&](CatalogEdit& edit) {
      pb::QueueDefinition definition = edit.catalog().find(name)->definition();
      change(definition);
      edit.update_queue(definition);
    });
  }

  void purge(const std::string& key, const std::string& queue, int times = 1) {
    pb::AuditEntry deed;
    *deed.mutable_actor() = actor(key);
    deed.set_action(pb::AuditEntry::PURGE);
    deed.set_queue(queue);
    as(key, [&](CatalogEdit& edit) {
      for (int added = 0; added < times; ++added) edit.add_deed(deed);
    });
  }

  // Newest first.
  static std::vector<std::string> lines(const Catalog& catalog) {
    std::vector<std::string> found;
    for (const auto& [number, entry] : read_audit_trail(catalog, UINT64_MAX, SIZE_MAX)) {
      std::string& line = found.emplace_back(
          fmt::format("{} {} {}", entry.actor().key_id(), pb::AuditEntry::Action_Name(entry.action()), entry.queue()));
      for (const auto& change : entry.changes())
        line += fmt::format(" {}={}>{}", change.name(), change.before(), change.after());
    }
    return found;
  }
  std::vector<std::string> lines() { return lines(writer.catalog()); }

  SimulatedLoops loops{1};
  SimulatedLoops::Member& loop = loops.add();
  const std::unique_ptr<Store> store = open_memory_store();
  MemoryAccount memory;
  CatalogWriter writer = open();
};

TEST_F(AuditTrail, AnEntryCommitsWithItsChangeAndHoldsOnlyWhatDiffers) {
  const QueueId id = create("ops", "orders");
  const std::uint64_t version = writer.version();
  update("orders", [](pb::QueueDefinition& queue) { queue.mutable_settings()->set_visibility_seconds(60); });
  EXPECT_EQ(writer.version(), version + 1);
  update("orders", [](pb::QueueDefinition& queue) { queue.mutable_settings()->set_visibility_seconds(60); });
  as("ops", [&](CatalogEdit& edit) { edit.change_rule(id, exact_selector("acme"), {{"Weight", "2"}}); });
  as("root", [&](CatalogEdit& edit) { edit.delete_queue(id); });
  EXPECT_THAT(lines(), ElementsAre("root DELETE_QUEUE orders", "ops CHANGE_RULE orders Weight=>2",
                                   "ops CHANGE_QUEUE orders VisibilityTimeout=30>60", "ops CREATE_QUEUE orders"));
}

TEST_F(AuditTrail, AFloodDisplacesOnlyItself) {
  create("ops", "orders");
  create("noisy", "replies");
  purge("ops", "orders");
  purge("noisy", "orders");
  for (int round = 0; round < 30; ++round) {
    purge("noisy", "replies", 500);
    EXPECT_LE(writer.catalog().records("audit/", {}).size(), audit_entries_max);
  }
  EXPECT_GT(lines().size(), audit_entries_max / 10 * 9);
  EXPECT_THAT(lines(), IsSupersetOf({"ops CREATE_QUEUE orders", "noisy CREATE_QUEUE replies", "ops PURGE orders",
                                     "noisy PURGE orders"}));

  CatalogWriter restarted = open();
  loops.finish(loop, restarted.catch_up());
  EXPECT_EQ(lines(restarted.catalog()), lines());
}

TEST_F(AuditTrail, AFloodOfTemporaryQueuesKeepsItsNewestWithinASixteenthOfTheCatalogsMemory) {
  memory.set_limit(1 << 20);
  create("ops", "orders");
  const std::uint64_t before = memory.used();
  for (int made = 0; made < 300; ++made) {
    const QueueId id = create("noisy", fmt::format("reply-{}", made));
    as("noisy", [&](CatalogEdit& edit) { edit.delete_queue(id); });
    ASSERT_LE(memory.used(), before + memory.limit() / 16);
  }
  EXPECT_EQ(lines().front(), "noisy DELETE_QUEUE reply-299");
  EXPECT_THAT(lines(), Contains("noisy CREATE_QUEUE reply-290"));
  EXPECT_EQ(lines().back(), "ops CREATE_QUEUE orders");
}

TEST_F(AuditTrail, AFullCatalogStillRecordsAndADeletionMakesRoomForOneQueue) {
  memory.set_limit(1 << 20);
  int made = 0;
  const auto flood = [&] {
    for (;; ++made) create("noisy", fmt::format("q{}", made));
  };
  EXPECT_THROW(flood(), Refusal);
  for (QueueId id = 1; id <= 40; ++id) {
    as("ops", [&](CatalogEdit& edit) { edit.delete_queue(id); });
    create("ops", fmt::format("r{}", id));
  }
  memory.set_limit(memory.used() / 2);
  purge("ops", "q50");
  EXPECT_EQ(lines().front(), "ops PURGE q50");
}

TEST_F(AuditTrail, AHugeChangeIsCutAndSaysSo) {
  create("ops", "orders");
  update("orders", [](pb::QueueDefinition& queue) {
    std::string accents;
    for (int added = 0; added < 10'000; ++added) accents += "é";
    for (const char* name : {"a", "b", "c", "d"}) (*queue.mutable_sqs()->mutable_tags())[name] = accents;
  });
  const pb::AuditEntry entry = read_audit_trail(writer.catalog(), UINT64_MAX, 1).at(0).entry;
  EXPECT_EQ(entry.changes_size(), 2);
  EXPECT_EQ(entry.changes_omitted(), 2);
  EXPECT_LE(entry.changes(0).after().size(), audit_value_bytes_max);
  EXPECT_TRUE(entry.changes(0).after().ends_with("é..."));
}

TEST_F(AuditTrail, BelowItsFormatLevelNothingIsStored) {
  writer.set_format_level(first_format_level);
  create("ops", "orders");
  purge("ops", "orders");
  EXPECT_THAT(writer.catalog().records("", {}), IsEmpty());
}

}  // namespace
}  // namespace sluice
