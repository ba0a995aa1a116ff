#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "simulation/world.h"

namespace sluice {
namespace {

std::uint64_t number_in(const char* variable, std::uint64_t otherwise) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return text ? parse_number<std::uint64_t>(text).value() : otherwise;
}

bool finds(std::string_view fault, Sabotage sabotage) {
  Tally tally;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    for (const std::string& violation : simulate(seed, tally, sabotage)) {
      if (violation.starts_with(fault)) return true;
    }
  }
  return false;
}

// scripts/simulate sets the range.
TEST(Simulation, KeepsEveryPromise) {
  const std::uint64_t first = number_in("SLUICE_FIRST_SEED", 1);
  const std::uint64_t last = number_in("SLUICE_LAST_SEED", 25);
  Tally tally;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    fmt::print(stderr, "Seed {} of {}\n", seed, last);
    EXPECT_THAT(simulate(seed, tally), testing::IsEmpty()) << "with seed " << seed;
  }
  for (const auto& [event, count] : tally) fmt::print("{:>10} {}\n", count, event);
  if (first != 1 || last < 25) return;  // Other seeds may miss a rare event by chance.
  for (const char* event :
       {"power cuts", "cuts during recovery", "clock steps", "bodies damaged", "sends STORE_FULL", "sends UNAVAILABLE",
        "dead letters received", "messages redriven", "queues deleted", "sends MEMORY_FULL", "rules changed",
        "hang-ups", "messages given back", "messages received by a group"}) {
    EXPECT_GT(tally[event], 0U) << event;
  }
}

// In each, a deleted queue's key expires by a leap of the clock while one of its messages is being moved. A change to
// the clients' draws makes them ordinary seeds.
TEST(Simulation, EmptiesAQueueThatTookAMessageWhoseKeyHasExpired) {
  Tally tally;
  for (const std::uint64_t seed : {34690, 35267, 78031, 80814}) EXPECT_THAT(simulate(seed, tally), testing::IsEmpty());
}

TEST(Simulation, RepeatsItselfFromASeed) {
  Tally once;
  Tally twice;
  simulate(7, once);
  simulate(7, twice);
  EXPECT_EQ(once, twice);
}

TEST(Checker, NoticesAMissingSync) { EXPECT_TRUE(finds("lost", Sabotage::no_sync)); }

TEST(Checker, NoticesASegmentReusedEarly) { EXPECT_TRUE(finds("lost", Sabotage::early_reuse)); }

TEST(Checker, NoticesALeaseThatIsNotUndone) { EXPECT_TRUE(finds("received by nobody", Sabotage::no_give_back)); }

}  // namespace
}  // namespace sluice
