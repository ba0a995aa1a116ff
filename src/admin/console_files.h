#pragma once

#include <optional>

#include "http/message.h"

namespace sluice::admin {

// Nothing unless the request is a GET of one of the console's files. They hold no data, so anyone may have them.
std::optional<http::Response> find_console_file(const http::Request& request);

}  // namespace sluice::admin
