#include "base/log.h"

#include <absl/strings/escaping.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace sluice {
namespace {

void write_line(spdlog::level::level_enum level, std::string_view text) {
  static spdlog::logger logger = [] {
    spdlog::logger made("sluice", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level, absl::Utf8SafeCEscape({text.data(), text.size()}));
}

}  // namespace

void log_info(std::string_view text) { write_line(spdlog::level::info, text); }
void log_warning(std::string_view text) { write_line(spdlog::level::warn, text); }
void log_error(std::string_view text) { write_line(spdlog::level::err, text); }

}  // namespace sluice
