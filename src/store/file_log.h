#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "store/file_system.h"
#include "store/log.h"

namespace sluice {

// A log whose segments are files in the subdirectory `name`, which the first append makes.
std::unique_ptr<Log> open_file_log(FileSystem& file_system, const std::string& store_directory, std::string_view name);

}  // namespace sluice
