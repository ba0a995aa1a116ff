#include "cli/text_file.h"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <absl/strings/strip.h>
#include <fmt/format.h>

namespace sluice {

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

}  // namespace sluice
