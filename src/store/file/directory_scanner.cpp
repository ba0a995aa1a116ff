#include "store/file/directory_scanner.h"

#include <utility>

#include <fmt/format.h>

#include "store/file/file_log_scanner.h"
#include "store/file/file_store.h"
#include "store/file/newest_mark.h"

namespace sluice {
namespace {

class DirectoryScanner final : public StoreScanner {
 public:
  DirectoryScanner(FileSystem& file_system, std::string directory)
      : file_system_(file_system), directory_(std::move(directory)) {}

  std::vector<std::string> names() override { return file_system_.list(directory_); }

  std::unique_ptr<LogScanner> scan(const std::string& log) override {
    return std::make_unique<FileLogScanner>(file_system_, place_of(log));
  }

  [[nodiscard]] std::string place_of(const std::string& log) const override {
    return fmt::format("{}/{}", directory_, log);
  }

  std::vector<Loss> find_lost_ends() override {
    std::vector<Loss> losses;
    for (const NewestMark& mark : list_newest_marks(file_system_, directory_)) {
      if (const auto line = find_lost_end(file_system_, directory_, mark)) losses.push_back({mark.log, *line});
    }
    return losses;
  }

  // Read afresh, as a server may have raised it.
  FormatLevel format_level() override { return check_data_directory(file_system_, directory_); }

 private:
  FileSystem& file_system_;
  const std::string directory_;
};

}  // namespace

std::unique_ptr<StoreScanner> scan_directory(FileSystem& file_system, std::string directory) {
  check_data_directory(file_system, directory);
  return std::make_unique<DirectoryScanner>(file_system, std::move(directory));
}

}  // namespace sluice
