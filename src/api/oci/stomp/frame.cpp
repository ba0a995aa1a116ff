#include "api/oci/stomp/frame.h"

#include <fmt/format.h>

namespace sluice::stomp {
namespace {

void append_escaped(std::string& bytes, std::string_view text, Version version) {
  for (const char c : text) {
    if (c == '\\' || c == ':' || c == '\n' || (c == '\r' && version == Version::v1_2)) {
      bytes += '\\';
      bytes += "\\cnr"[std::string_view("\\:\n\r").find(c)];
    } else {
      bytes += c;
    }
  }
}

// Without escaping, a header cannot contain a newline, so it becomes a space.
void append_plain(std::string& bytes, std::string_view text, Version) {
  for (const char c : text) bytes += c == '\n' ? ' ' : c;
}

}  // namespace

std::optional<std::string_view> Frame::header(std::string_view name) const {
  for (const auto& [candidate, value] : headers) {
    if (candidate == name) return value;
  }
  return std::nullopt;
}

std::string_view Frame::required_header(std::string_view name) const {
  const std::optional<std::string_view> value = header(name);
  if (!value || value->empty()) throw ProtocolError(fmt::format("{} needs the header {}.", command, name));
  return *value;
}

bool escapes_headers(std::string_view command, Version version) {
  return version != Version::v1_0 && command != "CONNECT" && command != "STOMP" && command != "CONNECTED";
}

std::string encode(const Frame& frame, Version version) {
  const auto append = escapes_headers(frame.command, version) ? append_escaped : append_plain;
  std::string bytes = frame.command + '\n';
  for (const auto& [name, value] : frame.headers) {
    append(bytes, name, version);
    bytes += ':';
    append(bytes, value, version);
    bytes += '\n';
  }
  bytes.reserve(bytes.size() + frame.body.size() + 2);
  bytes.append("\n").append(frame.body).push_back('\0');
  return bytes;
}

}  // namespace sluice::stomp
