#pragma once

#include <iterator>
#include <string>
#include <string_view>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace sluice::metrics {

inline std::string label(std::string_view name, const std::string& value) {
  return fmt::format("{}=\"{}\"", name, absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
}

// The series of one name, which the text format wants together. Labels come from label(), with commas between.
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

}  // namespace sluice::metrics
