#pragma once

namespace CLI {
class App;
}

namespace sluice::client {

// The commands that call a running server.
void add_commands(CLI::App& app);

}  // namespace sluice::client
