#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "model/characters.h"
#include "model/limits.h"

namespace sluice::remote {

std::string check_body(const std::string& text) {
  if (text.size() > message_bytes_max) return "it is over the limit of 1 MiB";
  if (!is_utf8(text) || text.find('\0') != std::string::npos) return "it is not UTF-8 text; save it as UTF-8";
  const auto forbidden = find_forbidden_character(text);
  return forbidden ? fmt::format("SQS forbids its character U+{:04X}", *forbidden) : "";
}

void read_lines(std::streambuf& input, std::size_t bytes_max,
                const std::function<void(std::string, std::uint64_t)>& take, const std::function<void()>& idle) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr int end = std::streambuf::traits_type::eof();
  std::string line;
  std::uint64_t number = 1;
  for (int previous = 0, next = 0; next != end; previous = next) {
    if (input.in_avail() <= 0) idle();
    next = input.sbumpc();
    if (next == '\n' && previous == '\r') continue;
    if (next != '\n' && next != '\r' && next != end) {
      line.push_back(static_cast<char>(next));
      // Checked on every line, since concatenated files each keep their byte-order mark.
      if (line == byte_order_mark) line.clear();
      if (line.size() <= bytes_max) continue;
    }
    if (line.size() > bytes_max || line.find_first_not_of(" \t") != std::string::npos) take(std::move(line), number);
    line.clear();
    ++number;
  }
}

void read_message_lines(std::streambuf& input, const std::function<void(std::string, std::uint64_t)>& take,
                        const std::function<void()>& idle) {
  const auto check = [&](std::string line, std::uint64_t number) {
    if (const std::string fault = check_body(line); !fault.empty()) {
      throw std::runtime_error(fmt::format("line {}: {}", number, fault));
    }
    take(std::move(line), number);
  };
  read_lines(input, message_bytes_max, check, idle);
}

}  // namespace sluice::remote
