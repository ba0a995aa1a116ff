// Torn writes, damage and reuse, made by changing real files between restarts.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>

#include <gmock/gmock.h>

#include "store/file/file_store.h"
#include "store/log_driver.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::uint32_t in_header = 20;
constexpr std::uint32_t in_body = frame_header_bytes + body_prefix_bytes;
constexpr std::uint32_t in_facts = in_body + 4;  // After the driver's usual body.

class SegmentFiles : public testing::Test {
 protected:
  SegmentFiles() { driver.recover(); }

  std::vector<std::string> restart() {
    driver = LogDriver(*store);
    return driver.recover();
  }

  std::string damage_found() {
    try {
      restart();
    } catch (const StoreDamaged& error) {
      return error.what();
    }
    return "(none)";
  }

  // A frame of one block for each letter, and a new segment for each space.
  void write(std::string_view letters) {
    for (const char letter : letters) {
      if (letter == ' ') {
        driver.start_segment();
      } else {
        driver.append({&letter, 1});
      }
    }
  }

  // Oldest first.
  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(directory.path() + "/shard-0"))
      paths.push_back(entry.path());
    std::ranges::sort(paths);
    return paths;
  }

  static std::string read(const std::string& path, std::uint32_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    std::ifstream(path).seekg(offset).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }

  static void overwrite(const std::string& path, std::uint32_t offset, std::string_view bytes = "#") {
    std::fstream(path).seekp(offset) << bytes;
  }

  TemporaryDirectory directory;
  std::unique_ptr<Store> store = open_file_store(posix_file_system(), directory.path());
  LogDriver driver{*store};
};

class TornPart : public SegmentFiles, public testing::WithParamInterface<std::uint32_t> {};

TEST_P(TornPart, CutsTheLastFrameForGood) {
  write("abc");
  const std::string whole = read(files()[0], 2 * block_bytes, block_bytes);
  overwrite(files()[0], 2 * block_bytes + GetParam());
  EXPECT_THAT(restart(), ElementsAre("a", "b"));
  EXPECT_THAT(driver.state(),
              FieldsAre(3, 2, from_millis(2000), ElementsAre(FieldsAre(1, 2 * block_bytes)), std::nullopt));
  write("d");
  overwrite(files()[0], 2 * block_bytes, whole);
  EXPECT_THAT(restart(), ElementsAre("a", "b", "d"));
}

TEST_P(TornPart, OfAFirstFrameGivesUpItsFileButNotItsId) {
  write("a b");
  overwrite(files()[1], GetParam());
  EXPECT_THAT(restart(), ElementsAre("a"));
  EXPECT_THAT(driver.state(), FieldsAre(2, 3, from_millis(1000), ElementsAre(FieldsAre(1, block_bytes)), std::nullopt));
  write("c");
  EXPECT_EQ(files().size(), 2U);
  EXPECT_THAT(restart(), ElementsAre("a", "c"));
}

TEST_P(TornPart, OfTheOnlyFrameLeavesAnEmptyLog) {
  write("a");
  overwrite(files()[0], GetParam());
  EXPECT_THAT(restart(), IsEmpty());
  write("b");
  EXPECT_THAT(restart(), ElementsAre("b"));
}

INSTANTIATE_TEST_SUITE_P(Parts, TornPart, testing::Values(in_header, in_body, in_facts));

class DamagedPart : public TornPart {};

TEST_P(DamagedPart, WithALaterFrameStopsRecovery) {
  write("abc");
  overwrite(files()[0], block_bytes + GetParam());
  EXPECT_THAT(damage_found(), HasSubstr(files()[0] + " is damaged at offset 4096"));
}

TEST_P(DamagedPart, AtTheStartOfTheNewestSegmentStopsRecovery) {
  write("a bc");
  overwrite(files()[1], GetParam());
  EXPECT_THAT(damage_found(), HasSubstr(files()[1] + " is damaged at offset 0"));
}

TEST_P(DamagedPart, AtTheEndOfAnOlderSegmentStopsRecoveryEvenIfTheNextIsEmpty) {
  write("ab c");
  overwrite(files()[0], block_bytes + GetParam());
  EXPECT_THAT(damage_found(), HasSubstr(files()[0] + " is damaged at offset 4096"));
  std::filesystem::resize_file(files()[1], 0);
  EXPECT_THAT(damage_found(), HasSubstr(files()[0] + " is damaged at offset 4096"));
}

TEST_P(DamagedPart, StopsTheCleanersRead) {
  write("abc");
  overwrite(files()[0], block_bytes + GetParam());
  EXPECT_THROW(driver.log().read_frames(1, 0, 3 * block_bytes, 1 << 20), StoreDamaged);
}

INSTANTIATE_TEST_SUITE_P(Parts, DamagedPart, testing::Values(in_header, in_facts));

TEST_F(SegmentFiles, ALaterFrameIsFoundMegabytesPastTheDamage) {
  driver.append("large", std::string(3 << 20, 'x'));
  write("b");
  overwrite(files()[0], in_header);
  EXPECT_THAT(damage_found(), HasSubstr("frame 2 follows"));
}

TEST_F(SegmentFiles, ADamagedBodyCostsOnlyItsOwnMessage) {
  const BodyPlace place = driver.append("a");
  write("b");
  overwrite(files()[0], in_body);
  EXPECT_THAT(restart(), ElementsAre("a", "b"));
  EXPECT_EQ(driver.body(place, 1), "(damaged)");
}

TEST_F(SegmentFiles, AShortFileIsTornIfNewestAndDamagedIfNot) {
  write("ab cd");
  std::filesystem::resize_file(files()[1], block_bytes + in_body);
  EXPECT_THAT(restart(), ElementsAre("a", "b", "c"));
  std::filesystem::resize_file(files()[0], block_bytes + in_body);
  EXPECT_THAT(damage_found(), HasSubstr("the file ends within frame 2"));
}

TEST_F(SegmentFiles, AMissingSegmentStopsRecovery) {
  write("a b c");
  std::filesystem::remove(files()[1]);
  EXPECT_THAT(damage_found(), HasSubstr("segment 2 is missing"));
  std::filesystem::remove(files()[0]);
  EXPECT_THAT(damage_found(), HasSubstr("segment 1 is missing"));
  std::filesystem::resize_file(files()[0], 0);
  EXPECT_THAT(damage_found(), HasSubstr("segment 2 is missing"));
}

TEST_F(SegmentFiles, AGapInTheNumbersStopsRecovery) {
  write("a");
  FrameHeader header = driver.next();
  ++header.number;
  FrameBuilder builder(block_bytes);
  builder.begin(header.segment, header.offset);
  overwrite(files()[0], header.offset, builder.seal(header, "c").bytes());
  EXPECT_THAT(damage_found(), HasSubstr("at offset 4096: frame 3 stands where frame 2 belongs"));
}

TEST_F(SegmentFiles, AnotherLogsSegmentStopsRecoveryButAStrayFileDoesNot) {
  write("a");
  std::filesystem::copy(files()[0], files()[0] + ".bak");
  EXPECT_THAT(restart(), ElementsAre("a"));
  std::filesystem::copy(files()[0], directory.path() + "/shard-0/0000000001-00000000000000000001-0000000000000000.log");
  EXPECT_THAT(damage_found(), HasSubstr("cannot belong to one log"));
}

TEST_F(SegmentFiles, AReusedFilesOldFramesStayDead) {
  write("abc");
  driver.append_alone("d");
  write(" e");
  ASSERT_EQ(files().size(), 2);
  ASSERT_EQ(read(files()[1], block_bytes + in_facts, 1), "b");
  EXPECT_THAT(restart(), ElementsAre("d", "e"));
}

TEST_F(SegmentFiles, AnIntactButStaleBodyMakesTheLastFrameTorn) {
  write("a");
  const BodyPlace place = driver.append("b", "fresh");
  FrameBuilder builder(block_bytes);
  builder.begin(1, 0);
  builder.add_body(2, "stale");
  overwrite(files()[0], place.offset, builder.bytes().substr(frame_header_bytes));
  EXPECT_THAT(restart(), ElementsAre("a"));
}

TEST_F(SegmentFiles, ABodyThatImitatesAFrameIsNotOne) {
  write("a");
  // Right in every way that a sender could know, which is all but the salt.
  FrameBuilder builder(block_bytes);
  builder.begin(1, 2 * block_bytes);
  const Frame imitation =
      builder.seal({.number = 3, .segment = 1, .offset = 2 * block_bytes, .oldest_segment = 1}, "x");
  driver.append("b", std::string(block_bytes - in_body, ' ').append(imitation.bytes()));
  ASSERT_EQ(read(files()[0], 2 * block_bytes, block_bytes), imitation.bytes());
  overwrite(files()[0], block_bytes + in_header);
  EXPECT_THAT(restart(), ElementsAre("a"));
}

TEST_F(SegmentFiles, ThreeSparesAreKeptAndUsedAfterARestart) {
  write("a b c d e f");
  driver.append_alone("g");
  std::promise<void> removed;
  posix_file_system().do_soon([&] { removed.set_value(); });
  removed.get_future().wait();
  EXPECT_EQ(files().size(), 4);
  restart();
  write("h i j");
  EXPECT_EQ(files().size(), 4);
  EXPECT_THAT(restart(), ElementsAre("g", "h", "i", "j"));
}

TEST_F(SegmentFiles, AFewFramesTakeLittleDiskAndOverwriteZeros) {
  write("a");
  const auto size = std::filesystem::file_size(files()[0]);
  EXPECT_LT(size, 100'000);
  write("bcdef");
  restart();
  EXPECT_EQ(std::filesystem::file_size(files()[0]), size);
}

}  // namespace
}  // namespace sluice
