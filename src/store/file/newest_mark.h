#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "store/file/file_system.h"

namespace sluice {

// An empty file whose name says that a log has reached a segment. Without it, a log that has lost its newest file would
// look like one that ended earlier. It lies beside the log's directory, so that it outlives the loss of that too.
// It is moved on only once the segment's file is durable, so it may lag but never leads.
struct NewestMark {
  std::string log;
  SegmentId segment = 0;

  [[nodiscard]] std::string path(const std::string& store_directory) const;
};

// Oldest first.
std::vector<NewestMark> list_newest_marks(FileSystem& file_system, const std::string& store_directory);

// A line that names the loss, if the log's files end before the mark.
std::optional<std::string> find_lost_end(FileSystem& file_system, const std::string& store_directory,
                                         const NewestMark& mark);

}  // namespace sluice
