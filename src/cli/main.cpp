#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/printable.h"
#include "bench/load/command.h"
#include "cli/commands.h"
#include "cli/remote/commands.h"

// Returns the exit code: 0 for success, 1 for failure, 2 for bad usage, or 3 if the server did not answer or failed.
int main(int argc, char** argv) {
  using namespace sluice;
  CLI::App app("Sluice is a durable message queue that speaks Amazon SQS and OCI Queue.", "sluice");
  app.set_version_flag("--version", "sluice " SLUICE_VERSION);
  app.require_subcommand(0, 1);
  add_serve_command(app);
  remote::add_commands(app);
  add_cluster_command(app);
  add_data_commands(app);
  add_keygen_command(app);
  add_bench_command(app);
  try {
    app.parse(argc, argv);
    if (!app.get_subcommands().empty()) return 0;
    fmt::print(stderr, "{}", app.help());
    return 2;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "sluice: {} (see --help)\n", printable(error.what()));
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "sluice: {}\n", printable(error.what()));
    return dynamic_cast<const remote::Unreachable*>(&error) ? 3 : 1;
  }
}
