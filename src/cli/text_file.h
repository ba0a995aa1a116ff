#pragma once

#include <string>

namespace sluice {

// A small file that a user wrote, without its byte-order mark. Throws std::runtime_error with one line for the user.
std::string read_text_file(const std::string& path);

}  // namespace sluice
