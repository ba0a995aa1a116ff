#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

namespace CLI {
class App;
}

namespace sluice {

// sluice.toml. Everything here throws std::runtime_error, naming the file, line and key at fault.
class ConfigFile {
 public:
  explicit ConfigFile(std::string path);

  // Gives each of the command's flags the value of its key, unless the command line or a variable has set it.
  void apply_to(CLI::App& command) const;

  // The tables headed [[name]]. Those of a dotted name are `within` one entry of its first part.
  [[nodiscard]] std::vector<const toml::table*> entries(std::string_view name,
                                                        const toml::table* within = nullptr) const;

  [[nodiscard]] std::runtime_error mistake(const toml::node& at, std::string_view key, std::string_view what) const;

 private:
  std::string path_;
  toml::table root_;
};

// Why this is no account; empty if it is one.
std::string check_account(const std::string& text);

}  // namespace sluice
