#pragma once

#include "auth/keys.h"
#include "cli/config_file.h"

namespace sluice {

// The file's [[keys]]. Throws std::runtime_error naming the line at fault, and never a secret.
auth::KeySet read_keys(const ConfigFile& file);

// Why this is no id of a key, or no grant; empty if it is one.
std::string check_key_id(const std::string& text);
std::string check_grant(const std::string& text);

}  // namespace sluice
