#pragma once

namespace sluice {

// Returns the exit code: 0, 1 when the command failed, or 2 when it was misspelled.
int run_command_line(int argc, char** argv);

}  // namespace sluice
