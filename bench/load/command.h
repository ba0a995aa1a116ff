#pragma once

namespace CLI {
class App;
}

namespace sluice {

// Adds `bench`, whose callback runs the load and throws std::runtime_error, with one line, on failure.
void add_bench_command(CLI::App& app);

}  // namespace sluice
