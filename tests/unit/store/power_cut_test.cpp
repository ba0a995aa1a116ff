#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "base/random.h"
#include "store/file/file_store.h"
#include "store/log_driver.h"
#include "store/simulated_disk.h"

namespace sluice {
namespace {

// One data directory through many lives, each ended by a failure at a random step, of recovery too.
class Lives {
 public:
  explicit Lives(std::uint64_t seed) : random_(seed), disk_(~seed) {}

  void live_once() {
    disk_.fail_after(random_.below(random_.below(2) == 0 ? 12 : 80));
    try {
      const auto store = open_file_store(disk_, "data");
      LogDriver driver(*store);
      check_recovery(driver);
      for (int count = 0; count < 30 && !testing::Test::HasFailure(); ++count) append(driver);
    } catch (const StoreDamaged& error) {
      ADD_FAILURE() << error.what();
    } catch (const StoreError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("simulated"));
    }
    // Otherwise only the process died, and the next one sees the page cache.
    if (random_.below(2) == 0) disk_.cut_power();
  }

 private:
  struct Written {
    FrameHeader header;
    std::string facts;
    std::string body;
    BodyPlace place;
  };

  // Everything acknowledged or ever replayed is there, and at most one unacknowledged frame besides.
  void check_recovery(LogDriver& driver) {
    const std::vector<std::string> replayed = driver.recover();
    const auto surfaced = std::ranges::find(unacknowledged_, replayed.empty() ? "" : replayed.back(), &Written::facts);
    if (surfaced != unacknowledged_.end()) {
      durable_.push_back(*surfaced);
      unacknowledged_.clear();
    }
    ASSERT_EQ(driver.state().next_frame, durable_.size() + 1);

    std::vector<std::string> expected;
    for (const Written& frame : durable_) {
      ASSERT_LT(frame.header.segment, driver.state().next_segment);
      if (frame.header.segment < durable_.back().header.oldest_segment) continue;
      expected.push_back(frame.facts);
      ASSERT_TRUE(driver.body(frame.place, frame.header.number) == frame.body) << "frame " << frame.header.number;
    }
    ASSERT_EQ(replayed, expected);
  }

  void append(LogDriver& driver) {
    if (driver.next().offset > 0 && random_.below(3) == 0) driver.start_segment();
    if (random_.below(4) == 0) {
      const std::size_t back = random_.below(std::min<std::size_t>(durable_.size(), 8) + 1);
      const SegmentId kept = back == 0 ? driver.next().segment : durable_[durable_.size() - back].header.segment;
      driver.keep_from(std::max(kept, driver.next().oldest_segment));
    }

    const FrameHeader header = driver.next();
    const auto body_bytes = static_cast<std::uint32_t>(random_.below(random_.below(2) == 0 ? 300 : 9000));
    const Written frame{header,
                        std::to_string(random_.next()),
                        std::string(body_bytes, static_cast<char>(random_.next())),
                        {header.segment, header.offset + frame_header_bytes, body_bytes + body_prefix_bytes}};
    unacknowledged_.push_back(frame);
    driver.append(frame.facts, frame.body);
    unacknowledged_.clear();
    durable_.push_back(frame);
    if (random_.below(2) == 0) driver.log().release_before(header.oldest_segment);
  }

  Random random_;
  SimulatedDisk disk_;
  std::vector<Written> durable_;
  std::vector<Written> unacknowledged_;  // Each life's attempt at the next frame.
};

TEST(PowerCuts, NeverLoseAFrameThatWasAcknowledgedOrReplayed) {
  for (std::uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Lives lives(seed);
    for (int life = 0; life < 40 && !HasFailure(); ++life) lives.live_once();
  }
}

TEST(FormatLevel, IsOldOrNewAfterAPowerCutAndNewOnceRaised) {
  std::set<FormatLevel> seen_after_a_failure;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    SimulatedDisk disk(seed);
    const auto store = open_file_store(disk, "data", 1);
    disk.fail_after(seed % 3);
    try {
      store->raise_format_level(2);
    } catch (const StoreError&) {
      disk.stop_failing();
      if (seed % 2 == 0) {
        disk.cut_power();
        seen_after_a_failure.insert(check_data_directory(disk, "data"));
        continue;
      }
      store->raise_format_level(2);  // As the next process would, which may read a 2 that never reached the disk.
    }
    disk.stop_failing();
    disk.cut_power();
    EXPECT_EQ(check_data_directory(disk, "data"), 2) << "seed " << seed;
  }
  EXPECT_THAT(seen_after_a_failure, testing::ElementsAre(1, 2));
}

TEST(FormatLevel, IsRaisedOnAFullDiskAndNeverLowered) {
  SimulatedDisk disk(1);
  const auto store = open_file_store(disk, "data", 1);
  disk.set_capacity(disk.used_bytes());
  EXPECT_EQ(store->raise_format_level(2), 1);
  EXPECT_EQ(store->raise_format_level(1), 2);
  EXPECT_EQ(check_data_directory(disk, "data"), 2);
}

TEST(FullDisk, TakesFramesWhileTheyFitAndLosesNoneAfterwards) {
  SimulatedDisk disk(1);
  disk.limit_files_to(std::size_t{2} * block_bytes);
  const auto store = open_file_store(disk, "data");
  LogDriver driver(*store);
  driver.recover();
  driver.append("a");
  driver.append("b");
  EXPECT_THROW(driver.append("c"), StoreError);
  EXPECT_THAT(driver.recover(), testing::ElementsAre("a", "b"));
}

}  // namespace
}  // namespace sluice
