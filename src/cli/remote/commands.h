#pragma once

#include <stdexcept>

namespace CLI {
class App;
}

namespace sluice::remote {

// The commands that call a running server.
void add_commands(CLI::App& app);

// The server did not answer, or answered with a 5xx. The request may or may not have taken effect.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sluice::remote
