#include "cli/config_file.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <stdexcept>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "cli/text_file.h"

namespace sluice {
namespace {

// The keys that head tables, and are no flags.
constexpr auto sections = std::to_array<std::string_view>({"keys", "queues"});

toml::table read_config(const std::string& path) {
  try {
    return toml::parse(read_text_file(path));
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", path, error.source().begin.line, error.description()));
  }
}

std::optional<std::string> as_flag_value(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* number = value.as_integer()) return std::to_string(number->get());
  if (const auto* truth = value.as_boolean()) return truth->get() ? "true" : "false";
  return std::nullopt;
}

// Returns what is wrong, if anything. `overriding` holds the flags that were set before the file was read.
std::optional<std::string> apply_key(CLI::App& command, std::string flag, const toml::node& value,
                                     const std::set<const CLI::Option*>& overriding) {
  std::replace(flag.begin(), flag.end(), '_', '-');
  CLI::Option* option = flag == "config" || flag == "help" ? nullptr : command.get_option_no_throw("--" + flag);
  if (!option) return "no such key; the keys are the flags of `sluice serve --help`, [[keys]] and [[queues]]";
  const std::optional<std::string> text = as_flag_value(value);
  if (!text) return "give a string, a whole number, true or false";
  const bool is_switch = option->get_expected_max() == 0;
  if (is_switch != value.is_boolean()) return is_switch ? "give true or false" : "takes a value, not true or false";
  if (overriding.contains(option) || (is_switch && *text == "false")) return std::nullopt;
  for (const CLI::Option* rival : option->get_excludes()) {
    if (overriding.contains(rival)) return std::nullopt;
    if (rival->count() != 0) return fmt::format("cannot be used with {}", rival->get_lnames().front());
  }
  try {
    option->add_result(*text)->run_callback();
  } catch (const CLI::ParseError& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

ConfigFile::ConfigFile(std::string path) : path_(std::move(path)), root_(read_config(path_)) {}

void ConfigFile::apply_to(CLI::App& command) const {
  std::set<const CLI::Option*> overriding;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() != 0) overriding.insert(option);
  }
  for (const auto& [key, value] : root_) {
    if (std::ranges::count(sections, key.str()) != 0) continue;
    if (const auto what = apply_key(command, std::string(key.str()), value, overriding)) {
      throw mistake(value, key.str(), *what);
    }
  }
}

std::vector<const toml::table*> ConfigFile::entries(std::string_view name, const toml::table* within) const {
  const toml::node* section = (within ? *within : root_).get(name.substr(name.rfind('.') + 1));
  if (!section) return {};
  if (!section->is_array_of_tables()) throw mistake(*section, name, fmt::format("head each one with [[{}]]", name));
  std::vector<const toml::table*> tables;
  for (const toml::node& entry : *section->as_array()) tables.push_back(entry.as_table());
  return tables;
}

std::runtime_error ConfigFile::mistake(const toml::node& at, std::string_view key, std::string_view what) const {
  return std::runtime_error(fmt::format("{}:{}: {}: {}", path_, at.source().begin.line, key, what));
}

std::string check_account(const std::string& text) {
  return text.size() == 12 && std::ranges::all_of(text, absl::ascii_isdigit) ? "" : "give 12 digits";
}

}  // namespace sluice
