#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "simulation/cluster_world.h"
#include "simulation/world.h"

namespace sluice {
namespace {

std::uint64_t number_in(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return text ? parse_number<std::uint64_t>(text).value() : otherwise;
}

template <class Flaw>
using Simulate = std::vector<std::string> (*)(std::uint64_t seed, Tally& tally, Flaw flaw);

template <class Flaw>
bool finds(std::string_view fault, Simulate<Flaw> simulate, Flaw flaw) {
  Tally tally;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    for (const std::string& violation : simulate(seed, tally, flaw)) {
      if (violation.starts_with(fault)) return true;
    }
  }
  return false;
}

// scripts/simulate sets the range. Without it, the first `seeds` run, which must bring about each of the events.
template <class Flaw>
void run_seeds(Simulate<Flaw> simulate, std::uint64_t seeds, std::initializer_list<const char*> events) {
  const std::uint64_t first = number_in("SLUICE_FIRST_SEED", 1);
  const std::uint64_t last = number_in("SLUICE_LAST_SEED", seeds);
  Tally tally;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    fmt::print(stderr, "Seed {} of {}\n", seed, last);
    EXPECT_THAT(simulate(seed, tally, Flaw::none), testing::IsEmpty()) << "with seed " << seed;
  }
  for (const auto& [event, count] : tally) fmt::print("{:>10} {}\n", count, event);
  if (first != 1 || last < seeds) return;  // Other seeds may miss a rare event by chance.
  for (const char* event : events) EXPECT_GT(tally[event], 0U) << event;
}

TEST(Simulation, KeepsEveryPromise) {
  run_seeds(simulate, 25,
            {"power cuts",
             "overwrites durable",
             "overwrites declined",
             "overwrites failed",
             "cuts during recovery",
             "clock steps",
             "bodies damaged",
             "sends STORE_FULL",
             "sends UNAVAILABLE",
             "dead letters received",
             "denials of dead letters changed",
             "messages redriven",
             "queues deleted",
             "sends MEMORY_FULL",
             "rules changed",
             "hang-ups",
             "messages given back",
             "messages received by a group",
             "sends THROTTLED",
             "retries after a delay",
             "separators changed",
             "messages removed by id",
             "messages released by id",
             "channels released",
             "messages found under their new id",
             "messages redriven by channel",
             "notifications received",
             "notifications backlog-full",
             "notifications too-large",
             "notifications queue-missing",
             "notifications endpoint-failed",
             "publishes UNAVAILABLE"});
}

// A fenced write is too rare to expect here. NoticesARemovedFence looks for one.
TEST(ClusterSimulation, KeepsEveryPromise) {
  run_seeds(simulate_cluster, 12,
            {"kills", "pauses", "partitions", "stalls of the database", "spells of lost replies", "evictions",
             "sends UNAVAILABLE", "dead letters received", "queues deleted", "looks", "retries after a delay",
             "messages removed by id", "channels released", "notifications received", "posts taken"});
}

TEST(Simulation, RepeatsItselfFromASeed) {
  Tally once;
  Tally twice;
  simulate(7, once);
  simulate(7, twice);
  EXPECT_EQ(once, twice);
}

TEST(ClusterSimulation, RepeatsItselfFromASeed) {
  Tally once;
  Tally twice;
  simulate_cluster(7, once);
  simulate_cluster(7, twice);
  EXPECT_EQ(once, twice);
}

TEST(Checker, NoticesARemovedFence) { EXPECT_TRUE(finds("lost", simulate_cluster, ClusterSabotage::no_fence)); }

TEST(Checker, NoticesALeaseThatOutlastsAPause) {
  EXPECT_TRUE(finds("stale", simulate_cluster, ClusterSabotage::clock_stops_in_a_pause));
}

TEST(Checker, NoticesAMissingSync) { EXPECT_TRUE(finds("lost", simulate, Sabotage::no_sync)); }

TEST(Checker, NoticesASegmentReusedEarly) { EXPECT_TRUE(finds("lost", simulate, Sabotage::early_reuse)); }

TEST(Checker, NoticesALeaseThatIsNotUndone) {
  EXPECT_TRUE(finds("received by nobody", simulate, Sabotage::no_give_back));
}

}  // namespace
}  // namespace sluice
