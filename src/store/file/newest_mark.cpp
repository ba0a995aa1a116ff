#include "store/file/newest_mark.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "store/file/segment_file.h"

namespace sluice {

std::string NewestMark::path(const std::string& store_directory) const {
  return fmt::format("{}/newest.{}.{}", store_directory, log, segment);
}

std::vector<NewestMark> list_newest_marks(FileSystem& file_system, const std::string& store_directory) {
  std::vector<NewestMark> marks;
  for (const std::string& name : file_system.list(store_directory)) {
    std::string_view rest = name;
    if (take_piece(rest, '.') != "newest") continue;
    const std::string_view log = take_piece(rest, '.');
    if (const auto segment = parse_number<SegmentId>(rest)) marks.push_back({std::string(log), *segment});
  }
  std::ranges::sort(marks, {}, &NewestMark::segment);
  return marks;
}

std::optional<std::string> find_lost_end(FileSystem& file_system, const std::string& store_directory,
                                         const NewestMark& mark) {
  const std::string directory = fmt::format("{}/{}", store_directory, mark.log);
  const std::vector<SegmentName> names = list_segments(file_system, directory);
  if (!names.empty() && names.back().id >= mark.segment) return std::nullopt;
  return fmt::format("{} has lost its newest file, {:010}-*.log", directory, mark.segment);
}

}  // namespace sluice
