#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/file_system.h"
#include "store/log.h"
#include "store/segment_file.h"

namespace sluice {

struct RecoveredFiles {
  LogState state;
  std::vector<SegmentName> kept;     // Oldest first.
  std::vector<SegmentName> spares;   // Older than the oldest that the last frame names.
  std::optional<SegmentName> blank;  // The newest, if it has no frame. The next segment must take over its file.
};

// Log::recover for the segment files in `directory`. It changes no name and no byte, so it may be cut short anywhere.
RecoveredFiles recover_files(FileSystem& file_system, const std::string& directory, const Log::Replay& replay);

}  // namespace sluice
