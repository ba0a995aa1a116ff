// The broker on real threads, chiefly for ThreadSanitizer.

#include <mutex>
#include <set>
#include <thread>

#include <gtest/gtest.h>

#include "async/await.h"
#include "async/event_loop.h"
#include "async/thread_pool.h"
#include "store/memory/memory_store.h"
#include "support/simulated_broker.h"

namespace sluice {
namespace {

constexpr int workers = 6;
constexpr int messages_each = 150;

Task<> work_through(Broker& broker, int worker, std::vector<std::string>& seen) {
  CatalogEditor create = [](CatalogEdit& edit) {
    if (edit.catalog().find("shared")) return;
    pb::QueueDefinition definition;
    definition.set_name("shared");
    *definition.mutable_settings() = plain_settings();
    definition.mutable_settings()->set_visibility_seconds(3600);
    definition.mutable_settings()->set_partitions(4);
    edit.create_queue(definition);
  };
  co_await broker.change_catalog(create);
  const QueuePtr queue = broker.catalog().find("shared");
  const Poll poll{.wait = 20s};
  const SendOptions options;
  Cancellation unused;
  for (int round = 0; round < messages_each; ++round) {
    const std::string name = std::to_string(worker) + "/" + std::to_string(round);
    std::vector<Outgoing> messages = one_message(round % 2 == 0 ? name : "", name + std::string(2000, ' '));
    co_await broker.send(queue, std::move(messages), options);
    const std::vector<Delivery> got = co_await broker.receive(queue, poll, unused);
    seen.push_back(got.at(0).body.text());
    if (round % 10 == 0) continue;  // Survivors for the cleaner.
    std::vector<std::string> receipts{got.at(0).receipt};
    co_await broker.remove(queue, std::move(receipts), pb::ANY_DELIVERY);
  }
}

TEST(Threads, EveryMessageIsDeliveredOnceWhileShardsCleanAndReadColdBodies) {
  const std::unique_ptr<Store> store = open_memory_store();
  std::array<EventLoop, 3> loops;
  ThreadPool writers("writer", 4);
  ThreadPool readers("reader", 2);
  LocalBackend node({{&loops[0], &loops[1], &loops[2]}, &writers, &readers, store.get(), {16 << 10, 0}, 1});
  block_on(loops[0], node.start(3));
  Broker broker(node);

  std::array<std::vector<std::string>, workers> seen;
  {
    std::vector<std::jthread> threads;
    threads.reserve(workers);
    for (int worker = 0; worker < workers; ++worker) {
      threads.emplace_back([&, worker] { block_on(loops[worker % 3], work_through(broker, worker, seen[worker])); });
    }
  }
  block_on(loops[0], node.stop());
  for (EventLoop& loop : loops) loop.stop();

  std::set<std::string> distinct;
  for (const auto& texts : seen) distinct.insert(texts.begin(), texts.end());
  EXPECT_EQ(distinct.size(), std::size_t{workers} * messages_each);
}

}  // namespace
}  // namespace sluice
