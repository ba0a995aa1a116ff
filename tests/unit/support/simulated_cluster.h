#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "async/await.h"
#include "cluster/cluster_backend.h"
#include "support/simulated_broker.h"
#include "support/simulated_database.h"
#include "support/simulated_network.h"

namespace sluice {

struct NodeSettings {
  std::string account = "account";
  std::string region = "region";
  std::string master_keys;  // A letter for each key, the first in use.
  StorageLimits limits;
  Outreach outreach;
};

inline MasterKeys lettered_keys(const std::string& letters) {
  std::vector<MasterKey> keys;
  for (const char letter : letters) keys.push_back({"master", std::string(cipher_key_bytes, letter)});
  return MasterKeys(std::move(keys));
}

// Whole nodes on simulated loops, with a simulated database and network between them.
class SimulatedCluster {
 public:
  static constexpr std::uint32_t shard_count = 4;

  // One run of a process.
  class Node final : Executor {
   public:
    enum class State { starting, serving, stopping, stopped };

    Node(SimulatedCluster& cluster, std::string node_name, const NodeSettings& settings)
        : name(std::move(node_name)),
          database(cluster.database),
          cluster_(cluster),
          masters_(lettered_keys(settings.master_keys)),
          port_(cluster.network, name, {loops.begin(), loops.end()}),
          backend(Platform{.loops = {loops.begin(), loops.end()},
                           .writers = this,
                           .readers = this,
                           .limits = settings.limits,
                           .seed = cluster.random_.next(),
                           .memory = memory,
                           .outreach = settings.outreach},
                  {database, port_, control, *this},
                  {.address = name, .shards = shard_count, .profile = profile_of(settings, masters_)}) {
      database.fate = [this](const std::string& table) {
        if (cluster_.slow_tables.contains(table)) cluster_.loops.posts_take = cluster_.slow_tables[table];
        if (killed || cut_from_database != Cut::no || cluster_.unreadable_tables.contains({name, table}))
          return DatabaseClient::Fate::refused;
        const bool fails = failure_odds != 0 && cluster_.random_.below(failure_odds) == 0;
        return static_cast<DatabaseClient::Fate>(fails ? 1 + cluster_.random_.below(3) : 0);
      };
      control.post([this] { spawn(live()); });
    }

    // It takes no more requests, and stops once those under way have ended.
    void stop() { state = std::max(state, State::stopping); }

    // Nothing that it does reaches the database or another node any more. It then stops, only to free its memory.
    void kill() {
      killed = true;
      cluster_.network.kill(name);
      stop();
    }

    // With `mid_call`, its statements wait too. Otherwise they have left, and only their replies wait.
    void pause(bool paused, bool mid_call = true) {
      for (SimulatedLoops::Member* loop : loops) loop->held = paused;
      control.held = paused;
      pool_.held = paused && mid_call;
    }

    // Runs a client's call on one of this node's loops, as a front end would.
    template <class T>
    Task<T> serve(Task<T> call) {
      ++requests_;
      const absl::Cleanup count_out = [this] { --requests_; };
      T result{};
      co_await run_task_on(*loops[cluster_.random_.below(loops.size())],
                           keep_result(when_current(std::move(call)), result));
      co_return result;
    }

    enum class Cut { no, refused, unanswered };

    const std::string name;
    State state = State::starting;
    std::string failure;  // Why it did not start.
    bool killed = false;
    Cut cut_from_database = Cut::no;
    std::uint64_t failure_odds = 0;  // One statement in so many fails, in any of the ways.
    SimulatedLoops::Skew skew;
    DatabaseClient database;
    const std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();

   private:
    friend class SimulatedCluster;

    template <class T>
    Task<T> when_current(Task<T> call) {
      if (!backend.current()) co_await backend.become_current();
      co_return co_await call;
    }

    static pb::NodeProfile profile_of(const NodeSettings& settings, const MasterKeys& masters) {
      pb::NodeProfile profile;
      profile.set_account(settings.account);
      profile.set_region(settings.region);
      for (const std::string& fingerprint : masters.fingerprints()) profile.add_master_keys(fingerprint);
      return profile;
    }

    Task<> live() {
      try {
        co_await backend.join();
        co_await backend.adopt_master_keys(masters_);
        co_await backend.take_part();
        state = std::max(state, State::serving);
      } catch (const std::runtime_error& error) {
        failure = error.what();
        stop();
      }
      Cancellation none;
      while (state == State::serving || requests_ != 0) co_await sleep_for(100ms, none);
      co_await backend.stop();
      state = State::stopped;
    }

    // A blocking call runs all at once, between the time that its request takes and the time that its reply takes.
    void post(Job job) override { run_when_answered(std::move(job), pool_.now() + cluster::Timing().owner_wait()); }

    void run_when_answered(Job job, Instant timeout) {
      const auto hangs = [this] { return !killed && (cut_from_database == Cut::unanswered || cluster_.stalled); };
      pool_.run_at(pool_.now() + (hangs() ? 20ms : cluster_.latency()), [=, this, job = std::move(job)]() mutable {
        if (hangs() && pool_.now() < timeout) return run_when_answered(std::move(job), timeout);
        cluster_.loops.posts_take = cluster_.latency();
        job();
        job = nullptr;
        cluster_.loops.posts_take = {};
      });
    }

    SimulatedCluster& cluster_;
    const MasterKeys masters_;
    int requests_ = 0;
    SimulatedLoops::Member& pool_ = cluster_.loops.add();

   public:
    SimulatedLoops::Member& control = cluster_.loops.add(&skew);
    const std::vector<SimulatedLoops::Member*> loops{&cluster_.loops.add(&skew), &cluster_.loops.add(&skew)};

   private:
    SimulatedNetwork::Port port_;

   public:
    cluster::ClusterBackend backend;
    Broker broker{backend};
  };

  explicit SimulatedCluster(std::uint64_t seed = 1) : random_(seed), loops(random_.next()) {}
  SimulatedCluster(const SimulatedCluster&) = delete;
  SimulatedCluster& operator=(const SimulatedCluster&) = delete;
  ~SimulatedCluster() { stop(); }

  Node& add_node(const NodeSettings& settings = {}) {
    return nodes.emplace_back(*this, fmt::format("node-{}", nodes.size()), settings);
  }

  [[nodiscard]] std::vector<Node*> nodes_up_to(Node::State state) {
    std::vector<Node*> found;
    for (Node& node : nodes) {
      if (node.state <= state) found.push_back(&node);
    }
    return found;
  }

  // Returns whether `done` came true in that time.
  bool wait_until(const std::function<bool()>& done, Millis limit) {
    for (const Instant end = loops.now() + limit; !done(); loops.wait(10ms)) {
      if (loops.now() >= end) return false;
    }
    return true;
  }

  // Whether the members are just the nodes that run, and share every shard evenly.
  [[nodiscard]] bool settled() {
    const std::vector<Node*> running = nodes_up_to(Node::State::stopping);
    if (database.members.size() != running.size()) return false;
    const std::vector<NodeId> owners = database.view().owners;
    if (std::count(owners.begin(), owners.begin() + shard_count, 0) != 0) return false;
    const auto has_its_share = [&](const Member& member) {
      const auto held = static_cast<std::size_t>(std::ranges::count(owners, member.id));
      return held >= shard_count / running.size() && held <= (shard_count + running.size() - 1) / running.size();
    };
    const auto serves = [](Node* node) { return node->state == Node::State::serving && node->backend.ready(); };
    return std::ranges::all_of(database.members, has_its_share) && std::ranges::all_of(running, serves);
  }

  void heal() {
    for (Node& node : nodes) {
      node.pause(false);
      node.cut_from_database = Node::Cut::no;
      node.failure_odds = 0;
    }
    network.refusing.clear();
    network.blocked.clear();
    slow_tables.clear();
    unreadable_tables.clear();
    stalled = false;
  }

  void stop() {
    heal();
    for (Node& node : nodes) node.stop();
    require(wait_until([this] { return nodes_up_to(Node::State::stopping).empty(); }, 2min));
  }

 private:
  Millis latency() { return Millis(random_.below(database_latency_max.count() + 1)); }

  Random random_;

 public:
  SimulatedLoops loops;
  SimulatedLoops::Member& client = loops.add();
  SimulatedDatabase database;
  SimulatedNetwork network{client, random_.next()};
  std::list<Node> nodes;

  Millis database_latency_max{2};  // Each way.
  bool stalled = false;            // The database answers nobody.
  std::map<std::string, Millis> slow_tables;
  std::set<std::pair<std::string, std::string>> unreadable_tables;  // By node and table.
};

}  // namespace sluice
