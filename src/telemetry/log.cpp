#include "telemetry/log.h"

#include <boost/json/serialize.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/printable.h"

namespace sluice {
namespace {

bool lines_are_json = false;

void write_line(spdlog::level::level_enum level, std::string_view text) {
  static spdlog::logger logger = [] {
    spdlog::logger made("sluice", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(lines_are_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                                    : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                     spdlog::pattern_time_type::utc);
    return made;
  }();
  logger.log(level,
             lines_are_json ? printable(boost::json::serialize(boost::json::string_view(text))) : printable(text));
}

}  // namespace

void log_as_json() { lines_are_json = true; }

void log_info(std::string_view text) { write_line(spdlog::level::info, text); }
void log_warning(std::string_view text) { write_line(spdlog::level::warn, text); }
void log_error(std::string_view text) { write_line(spdlog::level::err, text); }

}  // namespace sluice
