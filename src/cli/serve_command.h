#pragma once

namespace CLI {
class App;
}

namespace sluice {

void add_serve_command(CLI::App& app);

}  // namespace sluice
