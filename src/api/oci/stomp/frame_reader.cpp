#include "api/oci/stomp/frame_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "api/oci/stomp/limits.h"
#include "base/text.h"
#include "base/utf8.h"

namespace sluice::stomp {
namespace {

constexpr std::array<std::string_view, 11> client_commands{
    "SEND", "ACK", "NACK", "SUBSCRIBE", "UNSUBSCRIBE", "CONNECT", "STOMP", "DISCONNECT", "BEGIN", "COMMIT", "ABORT"};

std::string unescape(std::string_view text, Version version) {
  const std::string_view escapes = version == Version::v1_2 ? "\\cnr" : "\\cn";
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\') {
      plain += text[at];
      continue;
    }
    const std::size_t which = ++at < text.size() ? escapes.find(text[at]) : std::string_view::npos;
    if (which == std::string_view::npos) throw ProtocolError("A header has a backslash that starts no known escape.");
    plain += "\\:\n\r"[which];
  }
  return plain;
}

// Clients of version 1.0 may pad a header with spaces.
std::string unpad(std::string_view text, Version) {
  std::string plain(text);
  absl::StripAsciiWhitespace(&plain);
  return plain;
}

ProtocolError body_too_long() { return ProtocolError{fmt::format("A frame's body exceeds {} bytes.", body_bytes_max)}; }

}  // namespace

std::optional<Frame> FrameReader::read(std::string_view& input, Version version) {
  while (!in_body_ && !input.empty()) read_head(input, version);
  if (!in_body_ || !read_body(input)) return std::nullopt;
  return std::exchange(*this, {}).frame_;
}

// A long frame is believed only once some of it has come, so that merely announcing one takes nobody's room.
std::size_t FrameReader::expected_bytes() const {
  constexpr std::size_t earnest_bytes = 16 << 10;
  const std::size_t so_far = frame_.body.size();
  return head_bytes_ + line_.size() + (so_far <= earnest_bytes ? so_far : content_length_.value_or(body_bytes_max));
}

void FrameReader::reserve_body() { frame_.body.reserve(expected_bytes() - head_bytes_ - line_.size()); }

void FrameReader::read_head(std::string_view& input, Version version) {
  const std::size_t end = input.find('\n');
  const std::string_view piece = input.substr(0, end);
  if (piece.find('\0') != std::string_view::npos) {
    throw ProtocolError("A frame ends before the blank line that must follow its headers.");
  }
  if (head_bytes_ + line_.size() + piece.size() > head_bytes_max) {
    throw ProtocolError(fmt::format("A frame's headers exceed {} bytes.", head_bytes_max));
  }
  line_.append(piece);
  input.remove_prefix(std::min(input.size(), piece.size() + 1));
  if (end == std::string_view::npos) return;

  if (line_.ends_with('\r')) line_.pop_back();
  head_bytes_ += line_.size();
  take_line(line_, version);
  line_.clear();
}

void FrameReader::take_line(std::string_view line, Version version) {
  if (frame_.command.empty()) {
    if (line.empty()) return;  // A heart-beat.
    if (std::ranges::find(client_commands, line) == client_commands.end()) {
      throw ProtocolError("A frame starts with something that is no STOMP command.");
    }
    frame_.command = line;
    return;
  }
  if (line.empty()) return begin_body();

  const std::size_t colon = line.find(':');
  if (colon == 0 || colon == std::string_view::npos) throw ProtocolError("A header is not of the form name:value.");
  if (!is_utf8(line)) throw ProtocolError("A header is not UTF-8 text.");
  if (frame_.headers.size() == headers_max) {
    throw ProtocolError(fmt::format("A frame has more than {} headers.", headers_max));
  }
  const auto decode = escapes_headers(frame_.command, version) ? unescape : unpad;
  frame_.headers.emplace_back(decode(line.substr(0, colon), version), decode(line.substr(colon + 1), version));
}

void FrameReader::begin_body() {
  in_body_ = true;
  const auto length = frame_.header("content-length");
  if (!length) return;
  content_length_ = parse_number<std::size_t>(*length);
  if (!content_length_) throw ProtocolError("content-length must be a whole number of bytes.");
  if (*content_length_ > body_bytes_max) throw body_too_long();
}

bool FrameReader::read_body(std::string_view& input) {
  const std::string_view piece =
      input.substr(0, content_length_ ? *content_length_ - frame_.body.size() : input.find('\0'));
  if (frame_.body.size() + piece.size() > body_bytes_max) throw body_too_long();
  frame_.body.append(piece);
  input.remove_prefix(piece.size());
  if (input.empty()) return false;
  if (input.front() != '\0') throw ProtocolError("A frame's body is longer than its content-length.");
  input.remove_prefix(1);
  return true;
}

}  // namespace sluice::stomp
