#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "schema/stored/backup.pb.h"

// An installation travels as a series of parts: from a store or a backup file, to a store or a backup file.

namespace sluice {

using PartSink = std::function<void(const pb::BackupPart& part)>;

// Reports how many bytes of a stage are done. Each stage ends with a call in which done == total.
using Progress = std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)>;

}  // namespace sluice
