#include "shard/body_cache.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "store/framer.h"

namespace sluice {
namespace {

TEST(BodyCache, AMessageThatLingersKeepsOnlyItsOwnFrame) {
  Framer framer(1, 1);
  framer.resume({});
  Usage usage;
  BodyCache cache;
  std::vector<BodyPlace> places;
  for (Sequence sequence = 0; sequence < 60; ++sequence) {
    framer.begin(true);
    places.push_back(framer.builder().add_body(sequence, std::to_string(sequence)));
    if (sequence % 20 == 0) usage.add(places.back());
    cache.add(framer.seal("", {}));
    cache.trim(usage, 1 << 20, sequence);  // The newest frame is not yet durable.
  }
  for (Sequence sequence = 0; sequence < places.size(); ++sequence) {
    const auto stored = cache.find(places[sequence]);
    ASSERT_EQ(stored.has_value(), sequence % 20 == 0 || sequence == 59) << sequence;
    if (stored) {
      EXPECT_EQ(open_body(*stored, sequence), std::to_string(sequence));
    }
  }
}

}  // namespace
}  // namespace sluice
