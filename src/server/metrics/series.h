#pragma once

#include <iterator>
#include <string>
#include <string_view>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "auth/gate.h"
#include "broker/broker.h"

namespace sluice::metrics {

inline std::string label(std::string_view name, const std::string& value) {
  return fmt::format("{}=\"{}\"", name, absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
}

// All series of one metric, which the text format requires to be adjacent. `labels` is comma-separated label() results.
class Family {
 public:
  Family(std::string_view name, std::string_view type, std::string_view help)
      : name_(name), text_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)) {}

  template <class Number>
  Family& add(std::string_view labels, Number value, std::string_view suffix = {}) {
    text_.append(name_).append(suffix);
    if (!labels.empty()) text_.append("{").append(labels).append("}");
    fmt::format_to(std::back_inserter(text_), " {}\n", value);
    return *this;
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

// The parts of a scrape, from process_series.cpp, queue_series.cpp and topic_series.cpp.
std::string process_series(std::string_view version);
std::string memory_series(const MemoryBudget& memory);

// Blocks on disk I/O.
std::string disk_series(const std::string& directory);

// The series of the queues that the caller may inspect and whose names start with `prefix`, and of their top channels.
// Throws Refusal if cancelled.
Task<std::string> queue_series(Broker& broker, const auth::Caller& caller, std::string prefix,
                               Cancellation& cancellation);

// The same for topics and their subscriptions. Their names start with their mark.
Task<std::string> topic_series(Broker& broker, const auth::Caller& caller, std::string prefix,
                               Cancellation& cancellation);

}  // namespace sluice::metrics
