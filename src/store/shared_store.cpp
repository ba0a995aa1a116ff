#include "store/shared_store.h"

#include <atomic>

#include <fmt/format.h>

#include "telemetry/log.h"

namespace sluice {
namespace {

std::atomic<std::uint64_t> shortened_logs = 0;

}  // namespace

void report_shortened_log(std::string_view name, std::uint64_t frames_before, std::uint64_t frames_now) {
  ++shortened_logs;
  log_error(
      fmt::format("ACKNOWLEDGED CHANGES ARE LOST: the log {} had {} frames, and now has {}. The database has gone back "
                  "in time, as when a standby that was behind is promoted. This node goes on from what is left",
                  name, frames_before, frames_now));
}

std::uint64_t shortened_logs_reported() { return shortened_logs; }

}  // namespace sluice
