#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

namespace sluice {

// sluice.toml. Everything here throws std::runtime_error, naming the file, line and key at fault.
class ConfigFile {
 public:
  // An empty path stands for an empty file.
  explicit ConfigFile(std::string path);

  [[nodiscard]] const toml::table& root() const { return root_; }

  // Returns the tables headed [[name]]. For a dotted name such as queues.rules, `within` is the parent table.
  [[nodiscard]] std::vector<const toml::table*> entries(std::string_view name,
                                                        const toml::table* within = nullptr) const;

  [[nodiscard]] std::runtime_error mistake(const toml::node& at, std::string_view key, std::string_view what) const;

 private:
  std::string path_;
  toml::table root_;
};

// Returns an error message, or "" if the text is a valid account id.
std::string check_account(const std::string& text);

// Reads a small text file, and strips any byte-order mark. Throws std::runtime_error with one line for the user.
std::string read_text_file(const std::string& path);

}  // namespace sluice
