#pragma once

#include <string>

#include "broker/master_keys.h"

namespace sluice {

// Each line is a name, a space, and 32 bytes in base64. Blank lines and those that start with # are skipped.
// Throws std::runtime_error naming the line at fault, and never a key.
MasterKeys read_master_key_file(const std::string& path);

}  // namespace sluice
