#pragma once

#include "cli/serve_options.h"

namespace sluice {

// Serves until SIGTERM or SIGINT. If it cannot start, it throws an exception whose text is one line for the user.
void serve(const ServeOptions& options);

}  // namespace sluice
