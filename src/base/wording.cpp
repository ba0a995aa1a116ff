#include "base/wording.h"

#include <algorithm>

#include <fmt/format.h>

namespace sluice {

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string brief_duration(std::int64_t millis) {
  const std::int64_t seconds = std::max<std::int64_t>(millis, 0) / 1000;
  if (seconds < 120) return fmt::format("{}s", seconds);
  if (seconds < 7200) return fmt::format("{}m", seconds / 60);
  return seconds < 172'800 ? fmt::format("{}h", seconds / 3600) : fmt::format("{}d", seconds / 86'400);
}

std::string brief_size(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  std::string_view units = "KMGTPE";
  while (amount >= 1024) {
    amount /= 1024;
    units.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}iB", amount, units.front());
}

}  // namespace sluice
