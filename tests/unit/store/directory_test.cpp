// The data directory, on the real disk.

#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>
#include <unistd.h>

#include "store/file/file_store.h"
#include "store/log_driver.h"

namespace sluice {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class DataDirectory : public testing::Test {
 protected:
  static std::string refusal(const std::string& directory) {
    try {
      open_file_store(posix_file_system(), directory);
    } catch (const StoreError& error) {
      return error.what();
    }
    return "(opened)";
  }

  [[nodiscard]] std::vector<std::string> names() const { return posix_file_system().list(path); }

  TemporaryDirectory temporary;
  const std::string path = temporary.path();
};

TEST_F(DataDirectory, IsMadeWithItsParents) {
  EXPECT_EQ(refusal(path + "/a/b/"), "(opened)");
  std::string line;
  std::getline(std::ifstream(path + "/a/b/format"), line);
  EXPECT_EQ(line, "sluice 2");
}

TEST_F(DataDirectory, HoldsNothingForALogUntilItsFirstAppend) {
  const auto store = open_file_store(posix_file_system(), path);
  LogDriver driver(*store, "shard-7");
  driver.recover();
  EXPECT_THAT(names(), UnorderedElementsAre("format", "lock"));
  driver.append("facts");
  EXPECT_THAT(names(), UnorderedElementsAre("format", "lock", "shard-7", "newest.shard-7.1"));
}

TEST_F(DataDirectory, ServesOneStoreAtATime) {
  auto first = open_file_store(posix_file_system(), path);
  EXPECT_EQ(refusal(path), "the data directory " + path + " is in use by another Sluice server");
  first.reset();
  EXPECT_EQ(refusal(path), "(opened)");
}

TEST_F(DataDirectory, OfANewerFormatIsRefused) {
  std::ofstream(path + "/format") << "sluice 3\n";
  EXPECT_THAT(refusal(path), HasSubstr("has format level 3, and needs a newer Sluice: this one reads up to level 2"));
  EXPECT_THAT(names(), ElementsAre("format"));
}

TEST_F(DataDirectory, OfSomeoneElseIsRefusedAndLeftAlone) {
  std::ofstream(path + "/notes.txt") << "mine";
  EXPECT_THAT(refusal(path), HasSubstr("is not empty and is not a Sluice data directory"));
  std::ofstream(path + "/format") << "A4";
  EXPECT_THAT(refusal(path), HasSubstr("is not a Sluice data directory"));
  EXPECT_THAT(names(), UnorderedElementsAre("notes.txt", "format"));
}

TEST_F(DataDirectory, MayBeTheRootOfAFileSystem) {
  std::filesystem::create_directory(path + "/lost+found");
  EXPECT_EQ(refusal(path), "(opened)");
}

TEST_F(DataDirectory, ThatIsAFileOrHasNoNameIsRefused) {
  std::ofstream(path + "/file") << "text";
  EXPECT_EQ(refusal(path + "/file"), "cannot write in " + path + "/file: Not a directory");
  EXPECT_EQ(refusal(path + "/file/data"), "cannot create the directory " + path + "/file/data: Not a directory");
  EXPECT_EQ(refusal(""), "the data directory's name is empty");
}

TEST_F(DataDirectory, ThatIsUnwritableIsRefused) {
  std::filesystem::permissions(path, std::filesystem::perms{0555});
  constexpr uid_t nobody = 65534;
  const uid_t user = ::geteuid();
  ASSERT_EQ(::seteuid(user == 0 ? nobody : user), 0);  // Root writes anywhere.
  const std::string existing = refusal(path);
  const std::string missing = refusal(path + "/data");
  ASSERT_EQ(::seteuid(user), 0);
  EXPECT_EQ(existing, "cannot write in " + path + ": Permission denied");
  EXPECT_THAT(missing, AllOf(HasSubstr(path + "/data"), HasSubstr("Permission denied")));
}

TEST_F(DataDirectory, TakesWritesThatDirectIoRefuses) {
  const auto file = posix_file_system().open_for_writing(path + "/file");
  file->write(3, "unaligned");
  file->sync();
  std::string bytes(20, '?');
  bytes.resize(posix_file_system().open_for_reading(path + "/file")->read(3, bytes));
  EXPECT_EQ(bytes, "unaligned");
}

}  // namespace
}  // namespace sluice
