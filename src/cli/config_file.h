#pragma once

#include <string>

namespace CLI {
class App;
}

namespace sluice {

// Gives each flag of `command` the file's value, unless the command line or the environment has given it one.
// A mistake throws std::runtime_error, naming the file, the line and the key.
void apply_config_file(const std::string& path, CLI::App& command);

}  // namespace sluice
