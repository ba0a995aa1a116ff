#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "store/file/file_system.h"
#include "store/log.h"

namespace sluice {

// Creates the directory if need be, and locks it for as long as the store lives. docs/format.md has the layout.
// Throws StoreError if the directory is in use, unwritable, of a newer format, or holds someone else's files.
std::unique_ptr<Store> open_file_store(FileSystem& file_system, const std::string& directory,
                                       FormatLevel level_if_new = newest_format_level);

// Returns a data directory's format level. Throws StoreError if this build cannot read it. Changes nothing.
FormatLevel check_data_directory(FileSystem& file_system, const std::string& directory);

// file_log.cpp
// How many of its segments a log keeps open for reading.
std::size_t open_segments_max();

// A log whose segments are files in the subdirectory `name`, which the first append makes.
std::unique_ptr<Log> open_file_log(FileSystem& file_system, const std::string& store_directory, std::string_view name);

}  // namespace sluice
