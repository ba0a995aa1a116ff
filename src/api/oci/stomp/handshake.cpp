#include "api/oci/stomp/handshake.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "api/oci/stomp/limits.h"
#include "base/text.h"

namespace sluice::stomp {
namespace {

constexpr std::array<std::string_view, 3> version_names{"1.0", "1.1", "1.2"};

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items = absl::StrSplit(std::string(text), ',');
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

Version highest_shared_version(std::string_view accepted) {
  const std::vector<std::string> offers = split_list(accepted);
  for (const Version version : {Version::v1_2, Version::v1_1, Version::v1_0}) {
    if (std::ranges::count(offers, version_names.at(static_cast<std::size_t>(version))) != 0) return version;
  }
  throw ProtocolError(fmt::format("accept-version names none of the versions {}.", supported_versions));
}

Millis read_beat(const std::vector<std::string>& beats, std::size_t index) {
  const auto millis = beats.size() == 2 ? parse_number<std::uint32_t>(beats[index]) : std::nullopt;
  if (!millis) throw ProtocolError("heart-beat must be two numbers of milliseconds, such as 10000,10000.");
  return *millis == 0 ? Millis{0} : std::max(Millis{*millis}, heart_beat_min);
}

}  // namespace

Terms negotiate(const Frame& connect) {
  const Version version = highest_shared_version(connect.header("accept-version").value_or("1.0"));
  if (version == Version::v1_0) return {};
  const std::vector<std::string> beats = split_list(connect.header("heart-beat").value_or("0,0"));
  return {.version = version, .server_beat = read_beat(beats, 1), .client_beat = read_beat(beats, 0)};
}

Frame connected_frame(const Terms& terms) {
  return {"CONNECTED",
          {{"version", std::string(version_names.at(static_cast<std::size_t>(terms.version)))},
           {"heart-beat", fmt::format("{},{}", terms.server_beat.count(), terms.client_beat.count())},
           {"server", "Sluice"}}};
}

}  // namespace sluice::stomp
