#pragma once

#include <cstddef>
#include <cstdint>

#include "server/config/serve_options.h"

namespace sluice {

// The most calls to HTTP endpoints that are under way at once.
std::size_t posts_max();

// The most files that the process opens for anything but its clients' connections.
std::size_t files_to_keep(const ServeOptions& options, std::uint32_t shards);

}  // namespace sluice
