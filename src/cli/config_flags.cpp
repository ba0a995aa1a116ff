#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"

namespace sluice {
namespace {

// Top-level keys that hold tables, and do not correspond to flags.
constexpr auto sections = std::to_array<std::string_view>({"keys", "queues", "topics"});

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
  if (!option)
    return "no such key; the keys are the flags of `sluice serve --help`, [[keys]], [[queues]] and [[topics]]";
  std::vector<std::string> texts;
  const toml::array* list = option->get_delimiter() != 0 ? value.as_array() : nullptr;
  for (std::size_t at = 0; at < (list ? list->size() : 1); ++at) {
    std::optional<std::string> text = as_flag_value(list ? (*list)[at] : value);
    if (!text) return list ? "give a list of strings" : "give a string, a whole number, true or false";
    texts.push_back(std::move(*text));
  }
  const bool is_switch = option->get_expected_max() == 0;
  if (is_switch != value.is_boolean()) return is_switch ? "give true or false" : "takes a value, not true or false";
  if (overriding.contains(option) || texts.empty() || (is_switch && texts.front() == "false")) return std::nullopt;
  for (const CLI::Option* rival : option->get_excludes()) {
    if (overriding.contains(rival)) return std::nullopt;
    if (rival->count() != 0) return fmt::format("cannot be used with {}", rival->get_lnames().front());
  }
  try {
    option->add_result(texts)->run_callback();
  } catch (const CLI::ParseError& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

void apply_config(const ConfigFile& file, CLI::App& command) {
  std::set<const CLI::Option*> overriding;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() != 0) overriding.insert(option);
  }
  for (const auto& [key, value] : file.root()) {
    if (std::ranges::count(sections, key.str()) != 0) continue;
    if (const auto what = apply_key(command, std::string(key.str()), value, overriding)) {
      throw file.mistake(value, key.str(), *what);
    }
  }
}

}  // namespace sluice
