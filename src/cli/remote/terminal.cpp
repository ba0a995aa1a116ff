#include "cli/remote/terminal.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <system_error>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/printable.h"
#include "base/text.h"
#include "model/characters.h"

namespace sluice::remote {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

void write_out(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

}  // namespace

void print_line(std::string_view text) { write_out(printable(text) + '\n'); }

void print_json(const boost::json::value& value) { print_line(boost::json::serialize(value)); }

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    if (to_the_right_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  cells.resize(to_the_right_.size());
  rows_.push_back(std::move(cells));
}

void Table::print() const {
  std::vector<std::size_t> widths(to_the_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], count_characters(row[at]));
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (to_the_right_[at]) {
        text += fmt::format("{:>{}}  ", row[at], widths[at]);
      } else {
        text += at + 1 == row.size() ? row[at] : fmt::format("{:<{}}  ", row[at], widths[at]);
      }
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  write_out(text);
}

Progress::~Progress() {
  if (shown_at_.time_since_epoch().count() != 0) std::fwrite(erase_line.data(), 1, erase_line.size(), stderr);
}

void Progress::show(std::string_view verb, std::uint64_t done, std::uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_at_ < Millis{100} || !isatty(STDERR_FILENO)) return;
  shown_at_ = now;
  fmt::print(stderr, "{}{} {}", erase_line, verb, done);
  if (total != 0) fmt::print(stderr, " of {} ({}%)", total, 100 * done / total);
}

void print_note(std::string_view text) { fmt::print(stderr, "Note: {}\n", printable(text)); }

void confirm(std::string_view deed) {
  if (!isatty(STDIN_FILENO)) throw std::runtime_error(fmt::format("add --yes to {}", deed));
  fmt::print(stderr, "Really {}? [y/N] ", printable(deed));
  std::string answer;
  std::getline(std::cin, answer);
  if (!equal_ignoring_case(answer, "y") && !equal_ignoring_case(answer, "yes")) {
    throw std::runtime_error("nothing was changed");
  }
}

bool output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

void clear_screen() { write_out("\x1b[H\x1b[J"); }

unsigned screen_lines() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_row : 0;
}

}  // namespace sluice::remote
