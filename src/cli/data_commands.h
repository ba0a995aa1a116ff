#pragma once

namespace CLI {
class App;
}

namespace sluice {

// check, backup and restore.
void add_data_commands(CLI::App& app);

}  // namespace sluice
