#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sluice {

// A client names some of a queue's channels as <queue>~<selector>.
constexpr char channel_mark = '~';
constexpr std::string_view fifo_suffix = ".fifo";

bool is_queue_name(std::string_view name);
inline bool is_fifo_name(std::string_view name) { return name.ends_with(fifo_suffix); }
inline bool is_channel_name(std::string_view name) { return name.find(channel_mark) != std::string_view::npos; }

// The account and region that this server's ARNs name.
struct Location {
  std::string account = "000000000000";
  std::string region = "us-east-1";
};

struct Arn {
  std::string_view region;
  std::string_view account;
  std::string_view name;

  [[nodiscard]] bool is_local(const Location& here) const { return region == here.region && account == here.account; }
};

// Returns nullopt unless the text has the form of a queue's ARN.
std::optional<Arn> parse_arn(std::string_view text);
std::string queue_arn(const Location& here, std::string_view name);

}  // namespace sluice
