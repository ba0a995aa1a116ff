#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "schema/stored/body.pb.h"

namespace sluice {

constexpr std::size_t filter_characters_max = 256;
constexpr int filter_depth_max = 32;  // Nesting of parentheses and NOTs.

// The message says what is wrong and at which character. It never quotes the filter.
class FilterError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A condition on a message's attributes, such as  :kind = "order" AND NOT (:total < 100 OR :test).
struct Filter {
  enum class Kind {
    all_of,
    any_of,
    none_of,
    present,
    has_prefix,
    has_suffix,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
  };
  using Number = long double;  // Holds any 64-bit integer exactly.

  Kind kind = Kind::all_of;
  std::vector<Filter> parts;  // The operands of all_of, any_of and none_of. Other kinds test the attribute `key`.
  std::string key;
  std::variant<std::string, Number> operand;

  [[nodiscard]] bool matches(const pb::Body& body) const;
};

// Blank text matches everything. Throws FilterError.
Filter parse_filter(std::string_view text);

}  // namespace sluice
