#include "server/config/config_file.h"

#include <cerrno>
#include <filesystem>
#include <fstream>

#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "model/characters.h"

namespace sluice {
namespace {

toml::table read_config(const std::string& path) {
  try {
    return toml::parse(read_text_file(path));
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", path, error.source().begin.line, error.description()));
  }
}

}  // namespace

std::string read_text_file(const std::string& path) {
  constexpr std::uintmax_t text_file_bytes_max = 16 << 20;
  std::error_code unreadable;
  const std::uintmax_t bytes = std::filesystem::file_size(path, unreadable);
  if (unreadable) throw std::runtime_error(fmt::format("cannot read {}: {}", path, unreadable.message()));
  if (bytes > text_file_bytes_max) throw std::runtime_error(fmt::format("{} is over the limit of 16 MiB", path));

  std::string text(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(bytes))) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  }
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(fmt::format("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path));
  }
  return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
}

ConfigFile::ConfigFile(std::string path)
    : path_(std::move(path)), root_(path_.empty() ? toml::table() : read_config(path_)) {}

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

std::string check_account(const std::string& text) { return is_account(text) ? "" : "give 12 digits"; }

}  // namespace sluice
