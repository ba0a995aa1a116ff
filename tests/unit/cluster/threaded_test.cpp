// Nodes on real threads and loopback sockets, for ThreadSanitizer to watch.

#include <set>
#include <thread>

#include <gmock/gmock.h>

#include "async/await.h"
#include "async/event_loop.h"
#include "async/thread_pool.h"
#include "cluster/cluster_backend.h"
#include "cluster/transport/tcp_network.h"
#include "support/simulated_broker.h"
#include "support/simulated_database.h"

namespace sluice {
namespace {

pb::NodeProfile profile() {
  pb::NodeProfile same;
  same.set_account("account");
  return same;
}

class ThreadedNode {
 public:
  explicit ThreadedNode(SimulatedDatabase& tables, std::uint64_t seed)
      : database_(tables),
        backend_(Platform{{&loops_[0], &loops_[1]}, &writers_, &readers_, nullptr, {16384, 0}, seed, memory_},
                 {database_, network_, control_, heartbeats_},
                 {.address = std::to_string(seed), .timing = {1s}, .shards = 4, .profile = profile()}) {
    database_.fate = [this](const std::string&) {
      return cut_off ? DatabaseClient::Fate::refused : DatabaseClient::Fate::answered;
    };
    block_on(control_, backend_.join());
    block_on(control_, backend_.take_part());
  }

  ~ThreadedNode() {
    block_on(control_, backend_.stop());
    control_.stop();
    for (EventLoop& loop : loops_) loop.stop();
  }

  template <class T>
  T call(Task<T> task) {
    T result;
    block_on(loops_.at(calls_++ % loops_.size()), keep_result(std::move(task), result));
    return result;
  }

  [[nodiscard]] std::size_t members_seen() const { return backend_.status().nodes.size(); }

  std::atomic<bool> cut_off = false;

 private:
  std::atomic<std::size_t> calls_ = 0;
  const std::shared_ptr<MemoryBudget> memory_ = std::make_shared<MemoryBudget>();
  const net::Tls tls_;
  DatabaseClient database_;
  std::array<EventLoop, 2> loops_;
  EventLoop control_;
  ThreadPool writers_{"writer", 5};
  ThreadPool readers_{"reader", 2};
  ThreadPool heartbeats_{"heartbeat", 1};
  cluster::TcpNetwork network_{{&loops_[0], &loops_[1]}, "127.0.0.1:1", "", tls_, memory_};
  cluster::ClusterBackend backend_;

 public:
  Broker broker{backend_};
};

void wait_for(const std::function<bool()>& done) {
  while (!done()) std::this_thread::sleep_for(5ms);
}

// The texts that have been acknowledged, and those that have been received.
class Traffic {
 public:
  void send_and_receive(ThreadedNode& node, const QueuePtr& queue) {
    const std::string text = std::to_string(++made_);
    try {
      if (node.call(node.broker.send(queue, one_message(text, text), {})).at(0).outcome == pb::OK) note(sent_, text);
      if (made_ % 20 == 0) change_a_rule(node, queue, text);
    } catch (const Refusal&) {
      ++refusals_;
    }
    receive(node, queue);
  }

  void receive(ThreadedNode& node, const QueuePtr& queue) try {
    Cancellation unused;
    for (const Delivery& one : node.call(node.broker.receive(queue, {.wait = 1s, .visibility = 1s}, unused))) {
      note(received_, one.body.text());
      node.call(node.broker.remove(queue, {one.receipt}, pb::ANY_DELIVERY));
    }
  } catch (const Refusal&) {
    ++refusals_;
  }

  void wait_for_more_sends() {
    const std::size_t goal = sends() + 60;
    wait_for([&] { return sends() >= goal; });
  }

  std::set<std::string> missing() {
    const std::lock_guard lock(mutex_);
    std::set<std::string> texts = sent_;
    for (const std::string& text : received_) texts.erase(text);
    return texts;
  }

 private:
  static void change_a_rule(ThreadedNode& node, const QueuePtr& queue, const std::string& channel) {
    pb::Rule rule;
    rule.set_weight(2);
    const CatalogEditor steps = [&](CatalogEdit& edit) { edit.set_rule(queue->id(), parse_selector(channel), rule); };
    node.call(SimulatedLoops::with_result(node.broker.change_catalog(steps)));
  }

  void note(std::set<std::string>& texts, const std::string& text) {
    const std::lock_guard lock(mutex_);
    texts.insert(text);
  }

  std::size_t sends() {
    const std::lock_guard lock(mutex_);
    return sent_.size();
  }

  std::atomic<int> made_ = 0;
  std::atomic<int> refusals_ = 0;
  std::mutex mutex_;
  std::set<std::string> sent_;
  std::set<std::string> received_;
};

TEST(ThreadedCluster, LosesNothingWhileANodeJoinsIsEvictedRejoinsAndLeaves) {
  SimulatedDatabase database;
  ThreadedNode first(database, 1);
  ThreadedNode second(database, 2);
  pb::QueueDefinition definition;
  definition.set_name("jobs");
  *definition.mutable_settings() = plain_settings();
  definition.mutable_settings()->set_partitions(4);
  const CatalogEditor create = [&](CatalogEdit& edit) { edit.create_queue(definition); };
  first.call(SimulatedLoops::with_result(first.broker.change_catalog(create)));
  const QueuePtr queue = first.broker.catalog().find("jobs");

  Traffic traffic;
  {
    std::vector<std::jthread> clients;
    for (ThreadedNode* node : {&first, &second, &first, &second}) {
      clients.emplace_back([&, node](const std::stop_token& stop) {
        while (!stop.stop_requested()) traffic.send_and_receive(*node, queue);
      });
    }
    {
      ThreadedNode third(database, 3);
      for (const bool cut_off : {false, true, false}) {
        third.cut_off = cut_off;
        wait_for([&] { return first.members_seen() == (cut_off ? 2 : 3); });
        traffic.wait_for_more_sends();
      }
    }
    traffic.wait_for_more_sends();
  }
  for (int tries = 0; tries < 2000 && !traffic.missing().empty(); ++tries) traffic.receive(second, queue);
  EXPECT_THAT(traffic.missing(), testing::IsEmpty());
}

}  // namespace
}  // namespace sluice
