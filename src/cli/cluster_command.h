#pragma once

#include <string>

namespace CLI {
class App;
}

namespace sluice {

void add_cluster_command(CLI::App& app);

// For a --store flag: the complaint, or nothing if it is well formed.
std::string check_store(const std::string& url);

}  // namespace sluice
