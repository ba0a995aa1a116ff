#pragma once

namespace CLI {
class App;
}

namespace sluice {

void add_keygen_command(CLI::App& app);

}  // namespace sluice
