#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sluice::stomp {

enum class Version { v1_0, v1_1, v1_2 };

// A client's protocol violation. It is reported in an ERROR frame, which ends the connection.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Frame {
  std::string command;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;

  // The first header with this name.
  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  [[nodiscard]] std::string_view required_header(std::string_view name) const;
};

// False in STOMP 1.0, and for the handshake frames, which are sent before a version is agreed.
bool escapes_headers(std::string_view command, Version version);

std::string encode(const Frame& frame, Version version);

}  // namespace sluice::stomp
