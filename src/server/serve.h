#pragma once

#include "server/config/config_file.h"
#include "server/config/serve_options.h"

namespace sluice {

// Serves until SIGTERM or SIGINT. If it cannot start, it throws an exception whose text is one line for the user.
void serve(const ServeOptions& options, const ConfigFile& config);

}  // namespace sluice
