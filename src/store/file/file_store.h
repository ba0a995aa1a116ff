#pragma once

#include <memory>
#include <string>

#include "store/file_system.h"
#include "store/log.h"

namespace sluice {

// Creates the directory if need be, and locks it for as long as the store lives. docs/format.md has the layout.
// Throws StoreError if the directory is in use, unwritable, of a newer format, or holds someone else's files.
std::unique_ptr<Store> open_file_store(FileSystem& file_system, const std::string& directory);

// Throws StoreError unless this is a data directory of a format that this build reads. Changes nothing.
void check_data_directory(FileSystem& file_system, const std::string& directory);

}  // namespace sluice
