#pragma once

#include <memory>
#include <string>

#include "store/file/file_system.h"
#include "store/scanner.h"

namespace sluice {

// Throws StoreError unless it is a data directory that this build can read.
std::unique_ptr<StoreScanner> scan_directory(FileSystem& file_system, std::string directory);

}  // namespace sluice
