#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

// All that the commands show and ask. Every text is made printable here, so none can steer a terminal.

namespace sluice::client {

// These throw unless the output has been written.
void print_line(std::string_view text);
void print_json(const boost::json::value& value);

// Columns whose heading starts with > are set to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  void print() const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<std::string>> rows_;
};

// One line of standard error that is written over, if that is a terminal, and is gone in the end.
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

// Asks whether to do this, and throws unless the answer is yes. Without a terminal, nobody can say so.
void confirm(std::string_view deed);

bool output_is_terminal();
void clear_screen();

// The lines that a terminal has room for, or 0.
unsigned screen_lines();

std::string count_of(std::int64_t count, std::string_view noun);
std::string brief_duration(std::int64_t millis);
std::string brief_size(std::int64_t bytes);

}  // namespace sluice::client
