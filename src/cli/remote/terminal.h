#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "base/wording.h"

// The commands' output and prompts. All text goes through printable(), so it cannot inject terminal escapes.

namespace sluice::remote {

// These flush the output, and throw if it cannot be written.
void print_line(std::string_view text);
void print_json(const boost::json::value& value);

// Goes to standard error, so that it changes nothing for a script.
void print_note(std::string_view text);

// Columns whose heading starts with > are right-aligned.
class Table {
 public:
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  void print() const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<std::string>> rows_;
};

// A progress line on standard error, shown only on a terminal. It is redrawn in place, and erased on destruction.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // A total of 0 is unknown.
  void show(std::string_view verb, std::uint64_t done, std::uint64_t total);

 private:
  std::chrono::steady_clock::time_point shown_at_;
};

// Asks for confirmation, and throws unless the answer is yes. Always throws if standard input is not a terminal.
void confirm(std::string_view deed);

bool output_is_terminal();
void clear_screen();

// The terminal's height in lines, or 0 if the output is not a terminal.
unsigned screen_lines();

}  // namespace sluice::remote
