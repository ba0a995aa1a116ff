#include "store/file/file_store.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "store/too_new.h"

namespace sluice {
namespace {

constexpr std::string_view format_prefix = "sluice ";

constexpr std::string_view format_file = "format";
constexpr std::string_view format_draft_file = "format.new";
constexpr std::string_view lock_file = "lock";

std::optional<std::uint32_t> parse_format_level(std::string_view text) {
  if (!text.starts_with(format_prefix)) return std::nullopt;
  text.remove_prefix(format_prefix.size());
  return parse_number<std::uint32_t>(text.substr(0, text.find_first_of("\r\n")));
}

class FileStore final : public Store {
 public:
  FileStore(FileSystem& file_system, std::string directory, FormatLevel level_if_new)
      : file_system_(file_system), directory_(std::move(directory)) {
    if (directory_.empty()) throw StoreError("the data directory's name is empty");
    file_system_.create_directories(directory_);
    is_formatted();  // Throws for a directory that is not Sluice's, before a lock file is left in it.
    lock_ = file_system_.try_lock(path(lock_file));
    if (!lock_) throw StoreError(fmt::format("the data directory {} is in use by another Sluice server", directory_));
    if (!is_formatted()) {
      write_level(format_draft_file, level_if_new);
      file_system_.rename(path(format_draft_file), path(format_file));
    }
    file_system_.sync_directory(directory_);
  }

  std::unique_ptr<Log> open_log(std::string_view name) override {
    return open_file_log(file_system_, directory_, name);
  }

  // In place, since a full disk has no room for a new file, and a power cut cannot tear one sector. It is written even
  // if unchanged, since the last process may have died before its sync.
  FormatLevel raise_format_level(FormatLevel level) override {
    const FormatLevel before = check_data_directory(file_system_, directory_);
    write_level(format_file, std::max(before, level));
    return before;
  }

 private:
  [[nodiscard]] std::string path(std::string_view name) const { return fmt::format("{}/{}", directory_, name); }

  // Returns true for a Sluice data directory and false for an empty one. Throws for any other.
  bool is_formatted() {
    const std::vector<std::string> names = file_system_.list(directory_);
    if (std::ranges::find(names, format_file) != names.end()) {
      check_data_directory(file_system_, directory_);
      return true;
    }
    const bool is_free = std::ranges::all_of(names, [](std::string_view name) {
      return name == "lost+found" || name == lock_file || name == format_draft_file;
    });
    if (is_free) return false;
    throw StoreError(fmt::format("{} is not empty and is not a Sluice data directory: it has no file named {}",
                                 directory_, format_file));
  }

  void write_level(std::string_view name, FormatLevel level) {
    const auto file = file_system_.open_for_writing(path(name));
    file->write(0, fmt::format("{}{}\n", format_prefix, level));
    file->sync();
  }

  FileSystem& file_system_;
  const std::string directory_;
  std::unique_ptr<FileLock> lock_;
};

}  // namespace

FormatLevel check_data_directory(FileSystem& file_system, const std::string& directory) {
  const std::vector<std::string> names = file_system.list(directory);
  if (std::ranges::find(names, format_file) == names.end()) {
    throw StoreError(fmt::format("{} is not a Sluice data directory: it has no file named {}", directory, format_file));
  }
  const std::string path = fmt::format("{}/{}", directory, format_file);
  std::array<char, 64> text{};
  const std::size_t size = file_system.open_for_reading(path)->read(0, text);
  const auto level = parse_format_level({text.data(), size});
  if (!level || *level == 0) {
    throw StoreError(fmt::format("{} is not a Sluice data directory: {} names no format of ours", directory, path));
  }
  if (*level > newest_format_level) throw StoreTooNew(fmt::format("the data directory {}", directory), *level);
  return *level;
}

std::unique_ptr<Store> open_file_store(FileSystem& file_system, const std::string& directory,
                                       FormatLevel level_if_new) {
  return std::make_unique<FileStore>(file_system, directory, level_if_new);
}

}  // namespace sluice
