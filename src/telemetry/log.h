#pragma once

#include <string_view>

// The server's own log output, on standard error. Each call makes one line, with control characters escaped, so
// users' text cannot forge another. Never pass a secret or a body.

namespace sluice {

// Makes each line a JSON object with time, level and message. Call it before any thread starts.
void log_as_json();

void log_info(std::string_view text);
void log_warning(std::string_view text);
void log_error(std::string_view text);

}  // namespace sluice
