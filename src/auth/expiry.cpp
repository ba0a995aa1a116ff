#include "auth/expiry.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include "base/text.h"

namespace sluice::auth {
namespace {

constexpr std::chrono::days year_length{365};
constexpr Seconds key_life_max = 100 * year_length;

struct TimeUnit {
  std::string_view letter, brief, word;
  Seconds length;
};

constexpr auto time_units = std::to_array<TimeUnit>({
    {"s", "sec", "second", Seconds{1}},
    {"m", "min", "minute", std::chrono::minutes{1}},
    {"h", "hr", "hour", std::chrono::hours{1}},
    {"d", "day", "day", std::chrono::days{1}},
    {"w", "wk", "week", std::chrono::weeks{1}},
    {"y", "yr", "year", year_length},
});

// Also drops the spaces that follow.
std::string_view take_run(std::string_view& rest, bool (*belongs)(unsigned char)) {
  const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, belongs));
  rest.remove_prefix(std::min(rest.find_first_not_of(' ', run.size()), rest.size()));
  return run;
}

std::optional<Seconds> parse_duration(std::string_view rest) {
  Seconds total{0};
  do {
    const auto count = parse_number<std::uint32_t>(take_run(rest, absl::ascii_isdigit));
    const std::string_view name = take_run(rest, absl::ascii_islower);
    const std::string_view singular = name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
    const auto* unit = std::ranges::find_if(time_units, [&](const TimeUnit& each) {
      return name == each.letter || singular == each.brief || singular == each.word;
    });
    if (!count || unit == time_units.end()) return std::nullopt;
    total = std::min(total + *count * unit->length, 2 * key_life_max);
  } while (!rest.empty());
  return total;
}

std::optional<Instant> parse_time(std::string text) {
  if (text.size() > 10 && text[10] == ' ') text[10] = 'T';
  for (const std::string clock : {"", "%ET%H:%M", "%ET%H:%M:%E*S"}) {
    for (const char* zone : {"", " %Ez", " UTC"}) {
      absl::Time time;
      if (absl::ParseTime("%E4Y-%m-%d" + clock + zone, text, &time, nullptr))
        return from_millis(absl::ToUnixMillis(time));
    }
  }
  return std::nullopt;
}

}  // namespace

Instant parse_expiry(std::string_view text, Instant now) {
  if (text == "never") return never;
  const std::optional<Seconds> duration = parse_duration(text);
  const std::optional<Instant> expiry = duration ? now + *duration : parse_time(std::string(text));
  if (!expiry) {
    throw std::invalid_argument(
        "give a duration such as 90d or 1h30m, or a time such as 2031-01-31 or 2031-01-31T18:00Z");
  }
  if (*expiry <= now) throw std::invalid_argument("give a time in the future");
  if (*expiry > now + key_life_max) throw std::invalid_argument("give a time within 100 years");
  return *expiry;
}

}  // namespace sluice::auth
