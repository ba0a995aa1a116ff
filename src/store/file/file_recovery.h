#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/file/file_system.h"
#include "store/file/segment_file.h"
#include "store/log.h"

namespace sluice {

struct RecoveredFiles {
  LogState state;
  std::vector<SegmentName> kept;     // Oldest first.
  std::vector<SegmentName> spares;   // Older than the oldest that the last frame names.
  std::optional<SegmentName> blank;  // The newest, if it has no frame. The next segment must reuse its file.
};

// Log::recover for the segment files in `directory`. It changes no name or content, so a crash during it is harmless.
RecoveredFiles recover_files(FileSystem& file_system, const std::string& directory, const Log::Replay& replay);

}  // namespace sluice
