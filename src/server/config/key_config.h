#pragma once

#include <string>

#include "auth/keys.h"
#include "catalog/master_keys.h"
#include "server/config/config_file.h"

namespace sluice {

// Reads the file's [[keys]]. Throws std::runtime_error, which names the line at fault but never quotes a secret.
auth::KeySet read_keys(const ConfigFile& file);

// master_key_file.cpp
// Each line is a name, a space, and 32 bytes in base64. Blank lines and those that start with # are skipped.
// Throws std::runtime_error naming the line at fault, and never a key.
MasterKeys read_master_key_file(const std::string& path);

}  // namespace sluice
