#pragma once

#include <string>
#include <vector>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

// An input is several requests or frames, with a record separator between them.
inline std::vector<std::string> split_pieces(std::string_view input) {
  return absl::StrSplit(std::string(input), absl::MaxSplits('\x1e', 16));
}

// Puts the body's length for $L, which a fuzzer would rarely get right.
inline std::string with_length(const std::string& request) {
  const std::size_t head_end = request.find("\r\n\r\n");
  const std::size_t length = head_end == std::string::npos ? 0 : request.size() - head_end - 4;
  return absl::StrReplaceAll(request, {{"$L", std::to_string(length)}});
}

// The text between the first `before` and the next `after`, or else `otherwise`.
inline std::string text_between(const std::string& text, std::string_view before, char after, std::string otherwise) {
  const std::size_t found = text.find(before);
  if (found == std::string::npos) return otherwise;
  const std::size_t begin = found + before.size();
  return text.substr(begin, text.find(after, begin) - begin);
}
