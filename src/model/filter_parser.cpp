//   filter = all { "OR" all }
//   all    = term { "AND" term }
//   term   = "NOT" term | "(" filter ")" | ("hasPrefix" | "hasSuffix") "(" key "," string ")"
//          | key [ ("=" | "!=") string | ("=" | "!=" | "<" | "<=" | ">" | ">=") number ]
//   key    = ":" (name | string)

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"
#include "model/filter.h"

namespace sluice {
namespace {

class FilterParser {
 public:
  explicit FilterParser(std::string_view text) : text_(text), rest_(text) {}

  Filter parse() {
    skip_space();
    if (rest_.empty()) return {};
    Filter filter = any_of(0);
    if (!rest_.empty()) fail("expected AND, OR or the end");
    return filter;
  }

 private:
  using Kind = Filter::Kind;

  static bool fits_name(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; }

  Filter any_of(int depth) {
    Filter filter{.kind = Kind::any_of};
    do filter.parts.push_back(all_of(depth));
    while (take_word("OR"));
    return filter;
  }

  Filter all_of(int depth) {
    Filter filter{.kind = Kind::all_of};
    do filter.parts.push_back(term(depth));
    while (take_word("AND"));
    return filter;
  }

  Filter term(int depth) {
    if (depth > filter_depth_max) fail(fmt::format("it nests more than {} deep", filter_depth_max));
    if (take_word("NOT")) return {.kind = Kind::none_of, .parts = {term(depth + 1)}};
    if (take_word("hasPrefix")) return function(Kind::has_prefix);
    if (take_word("hasSuffix")) return function(Kind::has_suffix);
    if (rest_.starts_with(':')) return comparison();
    if (!take("(")) fail("expected a key such as :region, or (, NOT, hasPrefix or hasSuffix");
    Filter inner = any_of(depth + 1);
    if (!take(")")) fail("expected AND, OR or )");
    return inner;
  }

  Filter function(Kind kind) {
    if (!take("(")) fail("expected (");
    Filter test{.kind = kind, .key = key()};
    if (!take(",")) fail("expected a comma");
    test.operand = quoted();
    if (!take(")")) fail("expected )");
    return test;
  }

  Filter comparison() {
    static constexpr std::array<std::pair<std::string_view, Kind>, 6> signs{{{"=", Kind::equal},
                                                                             {"!=", Kind::unequal},
                                                                             {"<=", Kind::at_most},
                                                                             {"<", Kind::less},
                                                                             {">=", Kind::at_least},
                                                                             {">", Kind::greater}}};
    Filter test{.kind = Kind::present, .key = key()};
    for (const auto& [sign, kind] : signs) {
      if (!take(sign)) continue;
      test.kind = kind;
      const bool takes_text = kind == Kind::equal || kind == Kind::unequal;
      if (takes_text && rest_.starts_with('"')) {
        test.operand = quoted();
      } else {
        test.operand = number(takes_text ? "expected a number, or text in double quotes" : "expected a number");
      }
      break;
    }
    return test;
  }

  std::string key() {
    if (!rest_.starts_with(':')) fail("expected a key such as :region");
    rest_.remove_prefix(1);
    if (rest_.starts_with('"')) return quoted();
    const std::string_view name = run_of(fits_name);
    if (name.empty() || !(absl::ascii_isalpha(name[0]) || name[0] == '_')) {
      fail("expected a name that starts with a letter or _, or one in double quotes");
    }
    take(name);
    return std::string(name);
  }

  std::string quoted() {
    if (!rest_.starts_with('"')) fail("expected text in double quotes");
    std::string text;
    for (std::size_t at = 1; at < rest_.size(); ++at) {
      if (rest_[at] == '"') {
        take(rest_.substr(0, at + 1));
        return text;
      }
      if (rest_[at] == '\\' && at + 1 < rest_.size()) ++at;
      text += rest_[at];
    }
    fail("this double quote is never closed");
  }

  Filter::Number number(std::string_view complaint) {
    const std::string_view digits = run_of([](char c) { return fits_name(c) || c == '.' || c == '+'; });
    const auto value = parse_number<Filter::Number>(digits);
    if (!value || !std::isfinite(*value)) fail(complaint);
    take(digits);
    return *value;
  }

  [[nodiscard]] std::string_view run_of(bool (*fits)(char)) const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, fits)};
  }

  bool take_word(std::string_view word) { return run_of(fits_name) == word && take(word); }

  bool take(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    skip_space();
    return true;
  }

  void skip_space() {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) rest_.remove_prefix(1);
  }

  [[noreturn]] void fail(std::string_view complaint) const {
    throw FilterError(fmt::format("is wrong at character {}: {}",
                                  count_characters(text_.substr(0, text_.size() - rest_.size())) + 1, complaint));
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Filter parse_filter(std::string_view text) {
  if (const std::size_t length = count_characters(text); length > filter_characters_max) {
    throw FilterError(fmt::format("has {} characters, and may have at most {}", length, filter_characters_max));
  }
  return FilterParser(text).parse();
}

}  // namespace sluice
