#include "simulation/cluster_world.h"

#include "support/simulated_cluster.h"

namespace sluice {
namespace {

using Node = SimulatedCluster::Node;

constexpr int spells_per_seed = 3;
constexpr int faults_per_spell = 3;
constexpr int calls_per_spell = 15;
constexpr std::size_t nodes_wanted = 3;

// Clocks run up to 4% fast or slow, and are kept this close to the true time.
constexpr Millis drift_interval{100};
constexpr Millis drift_step_max{4};
constexpr Millis skew_max{100};

class ClusterWorld final : Site {
 public:
  ClusterWorld(std::uint64_t seed, Tally& tally, ClusterSabotage sabotage)
      : tally_(tally), sabotage_(sabotage), random_(seed), cluster_(random_.next()) {
    settings_.limits.segment_bytes_max = 16384;
    settings_.limits.cache_bytes = random_.below(3) * (32 << 10);
    settings_.outreach = clients_.outreach();
    settings_.master_keys = one_in(2) ? "a" : "";
    cluster_.database.level = one_in(6) ? first_format_level : newest_format_level;
    cluster_.database.fenced = sabotage != ClusterSabotage::no_fence;
    cluster_.database_latency_max = Millis(one_in(4) ? 40 : 3);
    cluster_.network.latency_max = Millis(one_in(4) ? 30 : 2);
  }

  std::vector<std::string> run() {
    try {
      if (recover()) finish(clients_.create_queues());
      for (int spell = 0; spell < spells_per_seed && ledger_.violations().empty(); ++spell) {
        suffer_a_spell();
        if (recover()) finish(clients_.audit());
      }
      if (ledger_.violations().empty()) finish(clients_.drain());
    } catch (const Refusal& refusal) {
      ledger_.violate(std::string("a sound cluster answers ") + refusal.what());
    }
    tally_["evictions"] += cluster_.database.evictions;
    tally_["writes fenced"] += cluster_.database.writes_fenced;
    cluster_.stop();
    for (const Node& node : cluster_.nodes) {
      for (const auto& [name, account] : node.memory->accounts()) {
        if (account->used() != 0 && name != "catalog")
          ledger_.violate("memory is never released: " + std::string(name));
      }
    }
    return ledger_.violations();
  }

 private:
  Task<> visit(Task<> call) override {
    Node* node = pick_node();
    if (!node || node->state != Node::State::serving) throw Refusal(pb::UNAVAILABLE);
    co_await node->serve(SimulatedLoops::with_result(std::move(call)));
  }

  Broker& broker() override {
    const auto runs_here = [](const Node& node) { return std::ranges::count(node.loops, &Loop::current()) > 0; };
    return std::ranges::find_if(cluster_.nodes, runs_here)->broker;
  }

  [[nodiscard]] Millis now() const override { return cluster_.loops.now().time_since_epoch(); }
  [[nodiscard]] Seconds long_delay() const override { return 8s; }
  [[nodiscard]] Millis lease_slack() const override { return 5 * skew_max; }

  // Faults overlap, and each may end before the next begins.
  void suffer_a_spell() {
    for (int fault = 0; fault < faults_per_spell; ++fault) {
      if (working_.ended()) start_work();
      pass(Millis(random_.below(400)));
      cause_a_fault();
      pass(Millis(one_in(2) ? random_.below(1200) : random_.below(5000)));
      if (!one_in(3)) heal();
      add_missing_nodes();
    }
    pass(Millis(random_.below(300)));
    heal();
    for (int turns = 0; !working_.ended() || looks_ != 0; ++turns) {
      require(turns < 10'000);  // A call is never answered.
      add_missing_nodes();
      pass(drift_interval, working_.ended() ? Looks::no : Looks::yes);
    }
  }

  void start_work() {
    working_.result.reset();
    SimulatedLoops::start(cluster_.client, SimulatedLoops::with_result(clients_.work(calls_per_spell)), working_.result,
                          working_.error);
  }

  void cause_a_fault() {
    Node* node = pick_node();
    const Node* other = pick_node();
    if (!node) return;
    const auto cause = [&](const char* fault) { ++tally_[fault]; };
    switch (sabotage_ == ClusterSabotage::none ? random_.below(13) : 3) {  // Only a pause shows either flaw.
      case 0:
      case 1: return cause("kills"), node->kill();
      case 2: return cause("stops"), node->stop();
      case 3:
      case 4: return cause("pauses"), pause(*node);
      case 5:
        cluster_.network.blocked.emplace(node->name, other->name);
        if (one_in(2)) cluster_.network.blocked.emplace(other->name, node->name);
        return cause("partitions");
      case 6: return cause("closed ports"), close_port(*node);
      case 7:
        node->cut_from_database = one_in(2) ? Node::Cut::refused : Node::Cut::unanswered;
        if (one_in(2)) close_port(*node);
        return cause("cuts from the database");
      case 8: cluster_.stalled = true; return cause("stalls of the database");
      case 9:
        for (Node& each : cluster_.nodes) each.failure_odds = one_in(2) ? 3 + random_.below(30) : 0;
        cluster_.network.reset(node->name, true);
        return cause("spells of lost replies");
      case 10: cluster_.slow_tables[pick_log()] = Millis(random_.below(4000)); return cause("slow logs");
      case 11: cluster_.unreadable_tables.emplace(node->name, pick_log()); return cause("unreadable logs");
      default:
        for (Node& each : cluster_.nodes) each.cut_from_database = Node::Cut::refused;
        return cause("outages of the database");
    }
  }

  // With its port closed too, it is evicted long before its ownership lapses.
  void pause(Node& node) {
    node.pause(true, one_in(2));
    if (one_in(2)) close_port(node);
  }

  void close_port(const Node& node) {
    cluster_.network.refusing.insert(node.name);
    cluster_.network.reset(node.name, false);
  }

  void heal() {
    cluster_.heal();
    if (one_in(4)) cluster_.database.level = newest_format_level;
  }

  // A node that starts while the others are there may bring a new master key. One that fails to start is replaced.
  void add_missing_nodes() {
    while (cluster_.nodes_up_to(Node::State::serving).size() < nodes_wanted) {
      const bool can_rotate = !settings_.master_keys.empty() && cluster_.database.level > first_format_level;
      if (can_rotate && one_in(4)) settings_.master_keys = "ba";
      cluster_.add_node(settings_);
    }
  }

  // Waits for the faults' effects to end, and then for every lease and move.
  bool recover() {
    const auto settled = [this] {
      commit_stragglers(1);
      add_missing_nodes();
      return cluster_.settled();
    };
    bool recovered = cluster_.wait_until(settled, 30s);
    cluster_.loops.wait(6s);
    recovered = recovered && cluster_.wait_until(settled, 30s);
    if (!recovered) ledger_.violate("the cluster does not recover:" + describe());
    return recovered;
  }

  std::string describe() {
    std::string text;
    const cluster::ClusterStatus status = cluster::status_of(cluster_.database.view());
    for (const cluster::NodeStatus& member : status.nodes)
      text += fmt::format(" member {} is {} with {} shards;", member.address, member.state, member.shards.size());
    for (const Node* node : cluster_.nodes_up_to(Node::State::stopping))
      text += fmt::format(" {} is in state {}, ready: {};", node->name, static_cast<int>(node->state),
                          node->backend.ready());
    return text;
  }

  enum class Looks { yes, no };

  void pass(Millis duration, Looks looks = Looks::yes) {
    for (; duration > Millis{0}; duration -= drift_interval) {
      for (Node* node : cluster_.nodes_up_to(Node::State::stopping)) drift(*node);
      if (looks == Looks::yes) cluster_.client.post([this] { spawn(look()); });
      commit_stragglers(10);
      cluster_.loops.wait(std::min(duration, drift_interval));
    }
  }

  void drift(Node& node) {
    Millis& step = drifts_[&node];
    if (one_in(20) || std::chrono::abs(node.skew.lead + step) > skew_max) {
      const Millis size(random_.below(drift_step_max.count() + 1));
      step = node.skew.lead > Millis{0} ? -size : size;
    }
    const bool stops = sabotage_ == ClusterSabotage::clock_stops_in_a_pause && node.control.held;
    node.skew.floor = node.control.now();
    node.skew.lead += stops ? -drift_interval : step;
  }

  Task<> look() {
    ++looks_;
    try {
      co_await visit(clients_.look());
    } catch (const Refusal&) {
      ++tally_["looks refused"];
    }
    --looks_;
  }

  void commit_stragglers(std::uint64_t odds) {
    std::erase_if(cluster_.database.stragglers, [&](Job& statement) { return one_in(odds) && (statement(), true); });
  }

  Node* pick_node() {
    const std::vector<Node*> running = cluster_.nodes_up_to(Node::State::serving);
    return running.empty() ? nullptr : running[random_.below(running.size())];
  }

  std::string pick_log() {
    return one_in(2) ? "catalog" : fmt::format("shard-{}", random_.below(SimulatedCluster::shard_count));
  }

  void finish(Task<> task) { cluster_.loops.finish(cluster_.client, visit(std::move(task))); }
  bool one_in(std::uint64_t odds) { return random_.below(odds) == 0; }

  Tally& tally_;
  const ClusterSabotage sabotage_;
  Random random_;
  Ledger ledger_{Ledger::Calls::across_a_network};
  const WatchedBackend::Mishaps unwatched_;
  Clients clients_{*this, ledger_, tally_, unwatched_, random_.next()};
  NodeSettings settings_;
  Call<bool> working_{.result = true};
  int looks_ = 0;
  std::map<const Node*, Millis> drifts_;
  SimulatedCluster cluster_;
};

}  // namespace

std::vector<std::string> simulate_cluster(std::uint64_t seed, Tally& tally, ClusterSabotage sabotage) {
  return ClusterWorld(seed, tally, sabotage).run();
}

}  // namespace sluice
